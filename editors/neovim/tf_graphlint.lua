-- Copy this file to ~/.config/nvim/lsp/, and call vim.lsp.enable('tf_graphlint').
return {
  cmd = { 'tf-graphlint', 'server' },
  -- It often names the project, whose modules the server must not import.
  cmd_env = { PYTHONPATH = '' },
  filetypes = { 'python' },
  root_markers = { '.tf-graphlint.toml', 'tf-graphlint.toml', 'pyproject.toml', '.git' },
}
