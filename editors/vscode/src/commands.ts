// Palette commands. Each runs the server's command of the same name at the cursor, and the server asks for the rest.

import * as vscode from "vscode";

const WORKFLOWS = ["createFact", "promoteTheorem", "validateFact", "invalidateFact", "splitFact", "renumberFact"];

export function registerCommands(ready: () => Promise<boolean>): vscode.Disposable[] {
  return WORKFLOWS.map((name) =>
    vscode.commands.registerCommand(`kbLsp.${name}`, async () => {
      const where = here();
      if (await ready()) await vscode.commands.executeCommand(`kb.${name}`, where);
    }),
  );
}

export function here(): object {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return {};
  const [start, end] = [editor.selection.start, editor.selection.end].map(({ line, character }) => ({ line, character }));
  return { uri: editor.document.uri.toString(), range: { start, end } };
}
