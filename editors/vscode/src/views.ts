// The side views: two lists of facts, which the server makes.

import * as vscode from "vscode";
import { here } from "./commands";

const QUIET_MS = 300;

interface Row {
  id: string;
  path: string;
  title: string;
  reason?: string;
  confidence?: string;
  card?: object;
}

class List implements vscode.TreeDataProvider<Row> {
  readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;

  /** `load` gives the rows, or a sentence to show in their place. */
  constructor(
    id: string,
    private readonly load: () => Promise<Row[] | string>,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  async getChildren(): Promise<Row[]> {
    const rows = await this.load();
    this.view.message = typeof rows === "string" ? rows : undefined;
    return typeof rows === "string" ? [] : rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const item = new vscode.TreeItem(`${row.id} ${row.title}`);
    item.description = row.reason ?? row.confidence;
    item.tooltip = [row.title, row.reason].filter(Boolean).join("\n");
    item.iconPath = new vscode.ThemeIcon(row.reason ? "warning" : "note");
    item.command = { title: "Open", command: "kb.openFact", arguments: [{ path: row.path }] };
    return item;
  }
}

export class Views implements vscode.Disposable {
  readonly addRelated: (row: Row) => Promise<unknown>;
  private readonly lists: List[];
  private readonly listeners: vscode.Disposable[];
  private timer: NodeJS.Timeout | undefined;

  constructor(isRunning: () => boolean) {
    const ask = async (command: string, argument: object) =>
      isRunning() ? vscode.commands.executeCommand<Row[] | null>(command, argument) : null;
    this.lists = [
      new List("kbLsp.review", async () => {
        const rows = await ask("kb.review", {});
        if (!rows) return "No library is open. Run Knowledge: Create fact to start one.";
        return rows.length ? rows : "No fact is known to be stale, or to rest on an invalidated one.";
      }),
      new List("kbLsp.related", async () => {
        const card = here();
        const rows = await ask("kb.listRelated", card);
        if (!rows) return "Open a card to see the related facts that it doesn't cite yet.";
        return rows.length ? rows.map((row) => ({ ...row, card })) : "No related fact is left to add.";
      }),
    ];
    this.addRelated = ({ card, id }) => ask("kb.addToCard", { ...card, id });
    const refresh = this.refresh.bind(this);
    this.listeners = [
      vscode.window.onDidChangeActiveTextEditor(refresh),
      vscode.workspace.onDidSaveTextDocument(refresh),
    ];
  }

  /** VS Code loads a hidden view only when it is next shown. */
  refresh(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      for (const list of this.lists) list.changed.fire();
    }, QUIET_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.listeners, ...this.lists.flatMap((list) => [list.view, list.changed])).dispose();
  }
}
