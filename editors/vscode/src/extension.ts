// Starts `tf-graphlint server`, and starts it again when the way to do so changes.

import * as os from "node:os";
import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn } from "vscode-languageclient/node";

import { locate } from "./locate";
import { pythonEnvironments, selectedInterpreter } from "./python";

const ID = "tf-graphlint";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel(ID, { log: true });
  const started = (server = new Server(log, context.subscriptions));
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand(`${ID}.restart`, () => started.restart()),
    vscode.commands.registerCommand(`${ID}.showLog`, () => log.show()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => started.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(ID) && started.restart()),
  );
  await started.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

class Server {
  private client: LanguageClient | undefined;
  private restarts = Promise.resolve();
  private followsPython = false;

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly subscriptions: vscode.Disposable[],
  ) {}

  /** One after the other, so that two quick changes cannot leave two servers running. */
  restart(): Promise<void> {
    this.restarts = this.restarts
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error) => void this.complain(`tf-graphlint could not be started: ${error}`));
    return this.restarts;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.log.warn(`The server did not stop in good order: ${error}`));
  }

  private async start(): Promise<void> {
    const settings = vscode.workspace.getConfiguration(ID);
    const configured = settings.get("path", "");
    const { isTrusted } = vscode.workspace;
    const workspaceFolders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
    // A workspace can select its own interpreter, so that counts only once it is trusted.
    const interpreter = isTrusted && !configured ? await this.interpreter() : undefined;
    const outcome = locate({ configured, interpreter, pathVariable: process.env.PATH ?? "", workspaceFolders, isTrusted });
    if ("problem" in outcome) {
      void this.complain(outcome.problem);
      return;
    }
    const args = ["server", ...settings.get<string[]>("args", [])];
    this.log.info(`Running ${outcome.executable} ${args.join(" ")}`);
    // Version managers' shims choose what to run by the files in the working folder.
    const cwd = (isTrusted && workspaceFolders[0]) || os.homedir();
    // PYTHONPATH often names the project, whose modules the server must not import.
    const env = { ...process.env, PYTHONPATH: "" };
    this.client = new LanguageClient(
      ID,
      { command: outcome.executable, args, options: { cwd, env } },
      {
        documentSelector: ["file", "untitled", "vscode-notebook-cell"].map((scheme) => ({ scheme, language: "python" })),
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: settings.get("codeLens", true) ? {} : { provideCodeLenses: () => [] },
      },
    );
    await this.client.start();
  }

  private async interpreter(): Promise<string | undefined> {
    try {
      const environments = await pythonEnvironments();
      if (environments && !this.followsPython) {
        this.followsPython = true;
        this.subscriptions.push(environments.onDidChangeActiveEnvironmentPath(() => this.restart()));
      }
      return environments && (await selectedInterpreter(environments));
    } catch (error) {
      this.log.warn(`The Python extension did not name an environment: ${error}`);
      return undefined;
    }
  }

  private async complain(problem: string): Promise<void> {
    this.log.error(problem);
    const choices: Record<string, () => unknown> = {
      "Try Again": () => this.restart(),
      "Open Settings": () => vscode.commands.executeCommand("workbench.action.openSettings", ID),
      "Show Log": () => this.log.show(),
    };
    const choice = await vscode.window.showErrorMessage(problem, ...Object.keys(choices));
    if (choice) {
      choices[choice]();
    }
  }
}
