// The side views: two lists of facts, which the server makes.

import * as vscode from "vscode";
import { here } from "./commands";
import type { Ask } from "./review";
import type { Status } from "./status";

const QUIET_MS = 300;

interface Row {
  id: string;
  path: string;
  title: string;
  reason?: string;
  standing: string | null;
  card?: object;
}

class List implements vscode.TreeDataProvider<Row> {
  readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;

  /** `load` gives the rows, or a sentence to show in their place. */
  constructor(
    id: string,
    readonly load: () => Promise<Row[] | string>,
    private readonly opener: string,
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
    item.description = [row.standing, row.reason].filter(Boolean).join(": ");
    item.contextValue = row.standing ?? undefined;
    item.tooltip = [row.title, row.reason].filter(Boolean).join("\n");
    item.iconPath = new vscode.ThemeIcon(row.reason ? "warning" : "note");
    item.command = { title: "Open", command: this.opener, arguments: [row.reason ? row : { path: row.path }] };
    return item;
  }
}

export class Views implements vscode.Disposable {
  readonly addRelated: (row: Row) => Promise<unknown>;
  private readonly review: List;
  private readonly lists: List[];
  private readonly listeners: vscode.Disposable[];
  private timer: NodeJS.Timeout | undefined;
  private counted = "";
  private isCountDue = false;

  constructor(ask: Ask) {
    const doubts = async () => {
      const rows = await ask<Row[]>("kb.review", {});
      this.review.view.badge = { value: rows?.length ?? 0, tooltip: `${String(rows?.length ?? 0)} to review` };
      if (!rows) return "No library is open. Run Knowledge: Create fact to start one.";
      return rows.length ? rows : "No fact is stale, undermined or unwatched.";
    };
    const related = async () => {
      const card = here();
      const rows = await ask<Row[]>("kb.listRelated", card);
      if (!rows) return "Open a card to see the related facts that it doesn't cite yet.";
      return rows.length ? rows.map((row) => ({ ...row, card })) : "No related fact is left to add.";
    };
    this.review = new List("kbLsp.review", doubts, "kbLsp.startReview");
    this.lists = [this.review, new List("kbLsp.related", related, "kb.openFact")];
    this.addRelated = ({ card, id }) => ask("kb.addToCard", { ...card, id });
    this.listeners = [
      vscode.window.onDidChangeActiveTextEditor(() => {
        this.refresh(false);
      }),
      vscode.workspace.onDidSaveTextDocument(({ languageId }) => {
        this.refresh(languageId === "markdown");
      }),
    ];
  }

  follow({ library, facts, stale, problems }: Status): void {
    // `problems` changes with typing, and counting goes through the whole library.
    const counted = JSON.stringify([library, facts, stale, problems === null]);
    this.refresh(counted !== this.counted);
    this.counted = counted;
  }

  /** VS Code loads a hidden view only when it is next shown, so the badge has to ask for itself. */
  refresh(recount: boolean): void {
    this.isCountDue ||= recount;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (this.isCountDue && !this.review.view.visible) void this.review.load();
      this.isCountDue = false;
      for (const list of this.lists) list.changed.fire();
    }, QUIET_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.listeners, ...this.lists.flatMap((list) => [list.view, list.changed])).dispose();
  }
}
