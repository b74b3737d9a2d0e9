// The commands that package.json contributes. Unless it has a handler of its own, kbLsp.NAME runs the server's
// kb.NAME at the cursor, and the server asks for the rest.

import * as vscode from "vscode";

interface Manifest {
  contributes: { commands: { command: string }[] };
}

type Handlers = Record<string, (argument: never) => unknown>;

export function registerCommands(
  extension: vscode.Extension<unknown>,
  ready: () => Promise<boolean>,
  own: Handlers,
): vscode.Disposable[] {
  async function run<Result>(name: string): Promise<Result | undefined> {
    const where = here();
    return (await ready()) ? vscode.commands.executeCommand<Result>(`kb.${name}`, where) : undefined;
  }
  return (extension.packageJSON as Manifest).contributes.commands.map(({ command }) => {
    const name = command.replace("kbLsp.", "");
    return vscode.commands.registerCommand(command, own[name] ?? (() => run(name)));
  });
}

export function here(): object {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return {};
  const [start, end] = [editor.selection.start, editor.selection.end].map(({ line, character }) => ({ line, character }));
  return { uri: editor.document.uri.toString(), range: { start, end } };
}
