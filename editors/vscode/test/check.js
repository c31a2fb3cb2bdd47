// Drives the packaged extension in code-server, in a real browser. `code-server`, `chromium` and
// `tf-graphlint` must be on PATH, and so must the Node.js that code-server needs.
//   npm run package && node test/check.js [SCREENSHOT.png]

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { chromium } = require("playwright-core");

const PATIENCE = 60_000;
const which = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "tf-graphlint-"));
const project = path.join(scratch, "example");
const read = (name) => fs.readFileSync(path.join(project, name), "utf8");

function layOutProject() {
  fs.cpSync(path.join(__dirname, "../../example"), project, { recursive: true });
  fs.writeFileSync(path.join(project, "pyproject.toml"), "");
  const cells = [
    "%matplotlib inline\nimport numpy as np\nimport tensorflow as tf",
    "@tf.function(input_signature=[tf.TensorSpec([4, 4, 3])])\ndef turn(image):\n    return np.flipud(image)",
  ].map((source) => ({ cell_type: "code", execution_count: null, metadata: {}, outputs: [], source }));
  const metadata = { language_info: { name: "python" } };
  fs.writeFileSync(path.join(project, "study.ipynb"), JSON.stringify({ cells, metadata, nbformat: 4, nbformat_minor: 2 }));
}

/** Stands in for the Python extension, and selects an environment whose command leaves a mark. */
function layOutPython() {
  const bin = path.join(scratch, "environment/bin");
  fs.mkdirSync(bin, { recursive: true });
  const command = `#!/bin/sh\ntouch "$0.ran"\nexec "${which("tf-graphlint")}" "$@"\n`;
  fs.writeFileSync(path.join(bin, "tf-graphlint"), command, { mode: 0o755 });
  const extension = path.join(scratch, "extensions/ms-python.python-0.0.0");
  fs.mkdirSync(extension, { recursive: true });
  const manifest = { name: "python", publisher: "ms-python", version: "0.0.0", engines: { vscode: "^1.91.0" } };
  fs.writeFileSync(path.join(extension, "package.json"), JSON.stringify({ ...manifest, main: "main.js", activationEvents: [] }));
  const main = `exports.activate = () => ({ environments: {
    getActiveEnvironmentPath: () => ({ path: ${JSON.stringify(path.join(bin, "python"))} }),
    resolveEnvironment: async ({ path }) => ({ executable: { uri: { fsPath: path } } }),
    onDidChangeActiveEnvironmentPath: () => ({ dispose() {} }),
  } });`;
  fs.writeFileSync(path.join(extension, "main.js"), main);
}

function writeSettings(executable) {
  const settings = {
    "tf-graphlint.path": executable,
    "editor.codeActionsOnSave": { "source.fixAll.tf-graphlint": "explicit" },
    "notebook.codeActionsOnSave": { "notebook.source.fixAll.tf-graphlint": "explicit" },
    "editor.minimap.enabled": false,
    "editor.hover.above": false,
    "files.autoSave": "off",
    "chat.disableAIFeatures": true,
    "security.workspace.trust.startupPrompt": "never",
    "security.workspace.trust.banner": "never",
    "telemetry.telemetryLevel": "off",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
  };
  for (const scope of ["User", "Machine"]) {
    fs.mkdirSync(path.join(scratch, "data", scope), { recursive: true });
    fs.writeFileSync(path.join(scratch, "data", scope, "settings.json"), JSON.stringify(settings));
  }
}

async function freePort() {
  const listener = net.createServer();
  await new Promise((resolve) => listener.listen(0, "127.0.0.1", resolve));
  const { port } = listener.address();
  await new Promise((resolve) => listener.close(resolve));
  return port;
}

function startEditor(port) {
  const home = path.join(scratch, "home");
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, XDG_CACHE_HOME: home };
  const flags = [`--user-data-dir=${scratch}/data`, `--extensions-dir=${scratch}/extensions`];
  flags.push("--disable-telemetry", "--disable-update-check");
  execFileSync("code-server", [...flags, "--install-extension", path.join(__dirname, "../tf-graphlint.vsix")], { env });
  flags.push(`--bind-addr=127.0.0.1:${port}`, "--auth=none", "--disable-proxy");
  return spawn("code-server", flags, { env, detached: true, stdio: "ignore" });
}

async function until(what, condition) {
  const deadline = Date.now() + PATIENCE;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `failed: ${what}`);
    await sleep(200);
  }
  console.log(`ok: ${what}`);
}

async function drive(page, screenshot) {
  const shows = (what, selector, hasText) =>
    until(what, () => page.locator(selector, { hasText }).filter({ visible: true }).count());
  const open = (name) => page.getByRole("treeitem", { name }).dblclick();
  const marks = page.locator(".squiggly-error");
  const pointAtMark = async () => {
    const box = await marks.first().boundingBox();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };

  await open("augment.py");
  await shows("a missing command is told of", ".notification-list-item", "not an executable file");
  writeSettings(which("tf-graphlint"));
  await shows("the fault is marked once the setting is right", ".squiggly-error");
  await shows("a lens names the entry point", ".codelens-decoration", /Dataset\.map.traces.augment/);
  await shows("a lens shows XLA", ".codelens-decoration", /XLA.on/);
  await page.locator(".notification-list-item").first().hover();
  await page.locator(".notification-list-item .codicon-notifications-clear").first().click();

  const [x, y] = await pointAtMark();
  await page.mouse.move(x + 70, y, { steps: 4 });
  await shows("hover knows the tensor", ".monaco-hover", "(32, 32, 3)");
  await page.mouse.move(x, y - 80);
  await page.keyboard.press("Escape");
  await page.mouse.click(x, y);
  await page.keyboard.press("Control+Shift+m");
  await shows("the chain is listed with the problem", ".markers-panel", /train\.py/);
  await page.mouse.move(x + 70, y, { steps: 4 });
  await shows("hover shows the chain", ".monaco-hover", "train.py:5");
  if (screenshot) {
    await sleep(500);
    await page.screenshot({ path: screenshot });
  }

  await page.mouse.click(x, y);
  await page.keyboard.press("Control+.");
  await shows("the quick fixes are offered", ".action-widget", "Suppress TFG101");
  await page.keyboard.press("Enter");
  await until("the quick fix clears the mark", async () => (await marks.count()) === 0);
  await page.keyboard.press("Control+z");
  await shows("undo brings it back", ".squiggly-error");
  const command = ["check", "--fix", "--quiet", "--no-cache", "--stdin-filename", path.join(project, "augment.py")];
  const expected = execFileSync("tf-graphlint", command, { input: read("augment.py"), encoding: "utf8" });
  await page.keyboard.press("Control+s");
  await until("saving applies what the command would", () => read("augment.py") === expected);

  await page.locator(".codelens-decoration a").first().click();
  await shows("a lens leads to its entry point", ".tab.active", "train.py");

  // All of the above ran in Restricted Mode, where VS Code applies no actions when it saves a notebook.
  const restricted = page.locator(".statusbar-item", { hasText: "Restricted Mode" });
  await restricted.click();
  await page.getByRole("button", { name: /^Trust\b/ }).first().click();
  await until("the workspace is trusted", async () => !(await restricted.count()));
  await until("the trust editor is closed", async () => {
    await page.mouse.click(8, 500);
    return !(await page.locator(".monaco-modal-editor-block").count());
  });
  await open("study.ipynb");
  await shows("a fault in a cell is marked", ".notebookOverlay .squiggly-error");
  await page.mouse.click(...(await pointAtMark()));
  await page.keyboard.press("End");
  await page.keyboard.type("  # typed");
  await sleep(500);
  await page.keyboard.press("Control+s");
  await until("saving fixes the notebook", () => /return tf\..*# typed/.test(read("study.ipynb")));

  writeSettings("");
  const mark = path.join(scratch, "environment/bin/tf-graphlint.ran");
  await until("the selected environment comes before PATH", () => fs.existsSync(mark));
}

async function main() {
  layOutProject();
  layOutPython();
  writeSettings(path.join(scratch, "missing"));
  const port = await freePort();
  const editor = startEditor(port);
  let browser, page;
  try {
    const address = `http://127.0.0.1:${port}`;
    await until("code-server answers", () => fetch(`${address}/healthz`).catch(() => false));
    browser = await chromium.launch({
      executablePath: which("chromium"),
      chromiumSandbox: process.getuid() !== 0,
      args: ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
    page.setDefaultTimeout(PATIENCE);
    await page.goto(`${address}/?folder=${project}`);
    await drive(page, process.argv[2]);
  } catch (error) {
    await page?.screenshot({ path: path.join(scratch, "failure.png") });
    console.error(`The logs and a picture of the failure are in ${scratch}`);
    throw error;
  } finally {
    await browser?.close();
    process.kill(-editor.pid);
  }
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}

main();
