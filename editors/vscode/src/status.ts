// The status bar item.

import * as vscode from "vscode";

export interface Status {
  library: string | null;
  facts: number;
  problems: number | null;
  stale: number;
  qmd: { state: string | null; detail: string };
  keywordOnly: string | null;
}

const QMD: Record<string, string> = {
  synced: "$(check) qmd",
  pending: "$(sync) qmd pending",
  held: "$(debug-pause) qmd held",
  failed: "$(error) qmd failed",
  unset: "$(warning) qmd not set up",
};

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("kbLsp.status", vscode.StatusBarAlignment.Right);

  constructor() {
    this.item.name = "Knowledge library";
    this.item.command = "kbLsp.review.focus";
  }

  show({ library, facts, problems, qmd, keywordOnly }: Status): void {
    const parts = [`$(book) ${count(facts, "fact")}`, problems ? count(problems, "problem") : "", QMD[qmd.state ?? ""]];
    this.item.text = parts.filter(Boolean).join(" · ");
    const details = [library, qmd.state && `qmd: ${qmd.detail}`, keywordOnly && `Keyword search only: ${keywordOnly}`];
    this.item.tooltip = details.filter(Boolean).join("\n");
    const isFailing = qmd.state === "failed";
    this.item.backgroundColor = isFailing ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (library) this.item.show();
    else this.item.hide();
  }

  hide(): void {
    this.item.hide();
  }

  dispose(): void {
    this.item.dispose();
  }
}

function count(number: number, noun: string): string {
  return `${String(number)} ${noun}${number === 1 ? "" : "s"}`;
}
