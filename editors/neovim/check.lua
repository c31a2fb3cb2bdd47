-- Drives the server from a real Neovim, 0.11 or later, with `tf-graphlint` on PATH:
--   nvim --clean --headless -n -l editors/neovim/check.lua
local here = vim.fs.dirname(vim.fn.fnamemodify(arg[0], ':p'))
local project = vim.fn.tempname()
vim.fn.mkdir(project)
vim.fn.writefile({}, project .. '/pyproject.toml')
for _, name in ipairs({ 'augment.py', 'train.py' }) do
  vim.fn.writefile(vim.fn.readfile(here .. '/../example/' .. name), project .. '/' .. name)
end

local function expect(what, condition)
  assert(vim.wait(30000, condition, 20), 'failed: ' .. what)
  io.stdout:write('ok: ', what, '\n')
end

local function ask(method, params)
  return assert(vim.lsp.get_clients()[1]:request_sync(method, params, 30000, 0)).result
end

local function marked()
  local found = vim.diagnostic.get(0)[1]
  return found and vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n')
end

vim.lsp.config('tf_graphlint', dofile(here .. '/tf_graphlint.lua'))
vim.lsp.enable('tf_graphlint')
vim.cmd('filetype on')
vim.cmd.edit(project .. '/augment.py')
expect('the fault is marked', function() return marked() == 'np.fliplr' end)

vim.api.nvim_buf_set_lines(0, 5, 6, true, { '    note = "é😀"; return np.flipud(image)' })
expect('an unsaved fault is marked after wide characters', function() return marked() == 'np.flipud' end)

vim.api.nvim_win_set_cursor(0, { 5, 12 })
local hover = ask('textDocument/hover', vim.lsp.util.make_position_params(0, 'utf-8'))
expect('hover knows the tensor', function() return hover.contents.value:find('(32, 32, 3)', 1, true) ~= nil end)
local lenses = ask('textDocument/codeLens', { textDocument = vim.lsp.util.make_text_document_params() })
expect('each traced function has a lens', function() return #lenses == 3 end)

vim.fn.writefile({ '[tool.tf-graphlint]', 'warn = ["TFG101"]' }, project .. '/pyproject.toml')
expect('changed settings apply', function()
  return #vim.diagnostic.get(0, { severity = vim.diagnostic.severity.WARN }) == 1
end)

vim.api.nvim_win_set_cursor(0, { 6, 4 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
expect('the quick fix is in the buffer', function() return text():find('"é😀"; return tf.', 1, true) ~= nil end)
expect('the unused import is gone', function() return not text():find('numpy', 1, true) end)
expect('the mark is gone', function() return marked() == nil end)

vim.cmd('edit!')
expect('the fault is back after a reload', function() return marked() == 'np.fliplr' end)
vim.lsp.buf.code_action({ apply = true, context = { only = { 'source.fixAll' }, diagnostics = {} } })
local file = project .. '/augment.py'
local command = { 'tf-graphlint', 'check', '--fix', '--no-cache', '--stdin-filename', file }
local by_command = vim.system(command, { stdin = vim.fn.readfile(file) }):wait().stdout
expect('fix-all gives what the command gives', function() return text() .. '\n' == by_command end)
