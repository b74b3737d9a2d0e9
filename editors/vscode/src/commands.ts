// Palette commands. Each runs the server's command of the same name at the cursor, and the server asks for the rest.

import * as vscode from "vscode";
import { type Graph, showGraph } from "./graph";

const AT_THE_CURSOR = [
  ...["createFact", "promoteTheorem", "validateFact", "invalidateFact", "splitFact", "renumberFact", "renameFact"],
  ...["find", "relatedFacts", "showCitations", "showDiff"],
];

export function registerCommands(ready: () => Promise<boolean>): vscode.Disposable[] {
  async function run<Result>(name: string): Promise<Result | undefined> {
    const where = here();
    return (await ready()) ? vscode.commands.executeCommand<Result>(`kb.${name}`, where) : undefined;
  }
  return [
    ...AT_THE_CURSOR.map((name) => vscode.commands.registerCommand(`kbLsp.${name}`, () => run(name))),
    vscode.commands.registerCommand("kbLsp.showGraph", async () => {
      const graph = await run<Graph | null>("graph");
      if (graph) showGraph(graph);
    }),
  ];
}

export function here(): object {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return {};
  const [start, end] = [editor.selection.start, editor.selection.end].map(({ line, character }) => ({ line, character }));
  return { uri: editor.document.uri.toString(), range: { start, end } };
}
