const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");

const { locate } = require("../dist/locate.js");

const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "locate-")));
after(() => fs.rmSync(top, { recursive: true }));

function install(folder) {
  const file = path.join(top, folder, process.platform === "win32" ? "tf-graphlint.exe" : "tf-graphlint");
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, "", { mode: 0o755 });
  return file;
}

const [shared, local] = [install("bin"), install("project/.venv/bin")];
const search = (changes) =>
  locate({
    configured: "",
    pathVariable: path.dirname(shared),
    workspaceFolders: [path.join(top, "project")],
    isTrusted: true,
    ...changes,
  });

test("the selected environment comes before PATH", () => {
  assert.equal(search({ interpreter: path.join(path.dirname(local), "python") }).executable, local);
  assert.equal(search({ interpreter: path.join(top, "bare/python") }).executable, shared);
});

test("the setting is a path or a name, and nothing else is tried", () => {
  assert.equal(search({ configured: `.venv/bin/${path.basename(local)}` }).executable, local);
  assert.equal(search({ configured: "${workspaceFolder}/.venv/bin/" + path.basename(local) }).executable, local);
  assert.equal(search({ configured: "tf-graphlint" }).executable, shared);
  assert.match(search({ configured: "./gone" }).problem, /"\.\/gone", which is not an executable/);
});

test("a missing command is named, with where it was looked for", () => {
  assert.match(search({ pathVariable: "", interpreter: "/bare/python" }).problem, /not found.*\/bare\/python/);
});

test("nothing inside an untrusted workspace is chosen", () => {
  const pathVariable = [path.dirname(local), path.dirname(shared)].join(path.delimiter);
  assert.equal(search({ pathVariable, isTrusted: false }).executable, shared);
  assert.match(search({ configured: local, isTrusted: false }).problem, /until you trust/);
  fs.symlinkSync(path.dirname(local), path.join(top, "link"), "junction");
  assert.match(search({ pathVariable: path.join(top, "link"), isTrusted: false }).problem, /until you trust/);
});
