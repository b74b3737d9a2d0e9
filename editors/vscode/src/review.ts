// The review: each fact opens beside its diff, and a button settles it and moves on to the next.

import * as vscode from "vscode";
import type { Ask } from "./server";

const SCHEME = "kb-review";

interface Step {
  id: string;
  path: string;
  standing: string;
  reason: string;
  diff: string;
  left: number;
  ways: { key: string; command: string; argument: object }[];
}

/** A row's button passes its row, and an editor's button its URI. A row that was just replaced passes nothing. */
type Source = { id: string; path: string } | vscode.Uri | undefined;

export class Review implements vscode.Disposable, vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);
  private step: Step | null = null;
  private done: string[] = [];
  private busy: Promise<void> | undefined;

  readonly handlers = {
    startReview: this.alone(async (source) => {
      this.done = [];
      await this.show(await this.ask<Step>("kb.reviewStep", { path: rowPath(source) }));
    }),
    // Code that is gone can't be reconfirmed as it stands, so the button then asks for new evidence.
    reconfirm: this.alone((source) => this.settle(source, ["r", "e"])),
    giveEvidence: this.alone((source) => this.settle(source, ["e"])),
    changeDependency: this.alone((source) => this.settle(source, ["c"])),
    amendReviewed: this.alone((source) => this.settle(source, ["a"])),
    replaceReviewed: this.alone((source) => this.settle(source, ["p"])),
    mergeReviewed: this.alone((source) => this.settle(source, ["m"])),
    invalidateReviewed: this.alone((source) => this.settle(source, ["i"])),
    skipReviewed: this.alone(() => this.advance()),
  };

  constructor(
    private readonly ask: Ask,
    private readonly settled: () => void,
  ) {}

  provideTextDocumentContent(): string {
    if (!this.step) return "# The review is over.\n";
    const { id, standing, left, diff, reason } = this.step;
    return `# ${id} is ${standing} (${String(left)} left).\n${diff || `# ${reason}.\n`}`;
  }

  dispose(): void {
    vscode.Disposable.from(this.provider, this.changed).dispose();
  }

  /** A double click must not settle the next fact unseen. A row names its fact, so its click can wait its turn. */
  private alone(work: (source: Source) => Promise<void>): (source: Source) => Promise<void> {
    return async (source) => {
      if (this.busy && !rowPath(source)) return;
      while (this.busy) await this.busy.catch(() => undefined);
      await (this.busy = work(source).finally(() => (this.busy = undefined)));
    };
  }

  private async settle(source: Source, keys: string[]): Promise<void> {
    const path = source && (rowPath(source) ?? this.step?.path);
    if (!path) return;
    const isShown = path === this.step?.path;
    const step = isShown ? this.step : await this.ask<Step>("kb.reviewStep", { path });
    const way = step?.ways.find(({ key }) => keys.includes(key));
    const result = way && (await this.ask(way.command, way.argument));
    if (step && isShown) {
      // After a refusal the step is shown afresh, as its code may have changed.
      const again = result ? null : await this.ask<Step>("kb.reviewStep", { path });
      await (again ? this.show(again) : this.advance());
    }
    this.settled();
  }

  private async advance(): Promise<void> {
    if (this.step) this.done.push(this.step.path);
    await this.show(await this.ask<Step>("kb.reviewStep", { done: this.done }));
  }

  private async show(step: Step | null): Promise<void> {
    this.step = step;
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const earlier = tabs.filter(({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === SCHEME);
    const diff = vscode.Uri.from({ scheme: SCHEME, path: "/Review.diff" });
    const fact = step && vscode.Uri.file(step.path);
    // The buttons' `when` clauses read these. VS Code shows buttons only on the active editor, so both have them.
    await setContext("kbLsp.reviewed", fact ? [fact.fsPath, fact.path, diff.path] : []);
    await setContext("kbLsp.ways", step?.ways.map(({ key }) => key).join("") ?? "");
    this.changed.fire(diff);
    if (fact) {
      await vscode.window.showTextDocument(diff, { viewColumn: vscode.ViewColumn.Two, preview: false });
      await vscode.window.showTextDocument(fact, { viewColumn: vscode.ViewColumn.One, preview: true });
    } else {
      await vscode.window.tabGroups.close(earlier);
      void vscode.window.showInformationMessage(this.done.length ? "The review is over." : "No fact needs review.");
    }
  }
}

function rowPath(source: Source): string | undefined {
  return source && "id" in source ? source.path : undefined;
}

function setContext(key: string, value: unknown): Thenable<unknown> {
  return vscode.commands.executeCommand("setContext", key, value);
}
