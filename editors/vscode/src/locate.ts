// Finding the `tf-graphlint` executable. This runs nothing, and needs no editor.

import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";

export interface Search {
  /** The `tf-graphlint.path` setting, or "". */
  configured: string;
  /** The interpreter of the selected Python environment. */
  interpreter?: string;
  pathVariable: string;
  workspaceFolders: string[];
  isTrusted: boolean;
}

export type Outcome = { executable: string } | { problem: string };

const NAME = "tf-graphlint";

export function locate(search: Search): Outcome {
  const found = candidates(search).filter(isExecutable);
  const allowed = found.find((file) => search.isTrusted || !isInside(file, search.workspaceFolders));
  if (allowed) {
    return { executable: allowed };
  }
  if (found.length > 0) {
    return { problem: `${found[0]} lies inside this workspace, so it is not run until you trust the workspace.` };
  }
  if (search.configured) {
    return { problem: `The setting tf-graphlint.path is "${search.configured}", which is not an executable file.` };
  }
  const where = search.interpreter ? `in the environment of ${search.interpreter}, nor on PATH` : "on PATH";
  return { problem: `The tf-graphlint command was not found ${where}. Install it there, or set tf-graphlint.path.` };
}

function candidates(search: Search): string[] {
  // A relative entry would mean the working folder, which may be anyone's.
  const onPath = search.pathVariable.split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  if (search.configured) {
    const base = search.workspaceFolders[0] ?? os.homedir();
    const expanded = search.configured.replace("${workspaceFolder}", () => base).replace(/^~(?=[\\/])/, os.homedir);
    return path.basename(expanded) === expanded ? inFolders(onPath, expanded) : [path.resolve(base, expanded)];
  }
  const beside = search.interpreter ? path.dirname(search.interpreter) : undefined;
  // On Windows, conda keeps its interpreter one folder above its scripts.
  return inFolders([...(beside ? [beside, path.join(beside, "Scripts")] : []), ...onPath], NAME);
}

function inFolders(folders: string[], name: string): string[] {
  const suffix = process.platform === "win32" && !path.extname(name) ? ".exe" : "";
  return folders.map((folder) => path.join(folder, name + suffix));
}

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

function isInside(file: string, folders: string[]): boolean {
  const spellings = (name: string) => [name, fs.existsSync(name) ? fs.realpathSync(name) : name];
  return folders.flatMap(spellings).some((folder) =>
    spellings(file).some((each) => {
      const relative = path.relative(folder, each);
      return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
    }),
  );
}
