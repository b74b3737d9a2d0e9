// The status bar item, and the context keys that the views and the walkthrough go by.

import * as vscode from "vscode";
import type { State } from "./server";

export interface Status {
  library: string | null;
  missing?: string | null;
  facts: number;
  problems: number | null;
  stale: number;
  qmd: { state: string | null; detail: string };
  keywordOnly: string | null;
}

interface Look {
  text: string;
  tooltip: string;
  command: string;
  background?: "error" | "warning";
}

const QMD: Record<string, string> = {
  synced: "$(check) qmd",
  pending: "$(sync) qmd pending",
  held: "$(debug-pause) qmd held",
  failed: "$(error) qmd failed",
  unset: "$(warning) qmd not set up",
};

const DOWN: Partial<Record<State["name"], Omit<Look, "tooltip">>> = {
  installing: { text: "$(sync~spin) kb-lsp: installing", command: "kbLsp.showLog" },
  absent: { text: "$(cloud-download) kb-lsp: not installed", command: "kbLsp.install", background: "warning" },
  wrongPath: { text: "$(error) kb-lsp: wrong path", command: "kbLsp.restart", background: "error" },
  silent: { text: "$(error) kb-lsp: not answering", command: "kbLsp.restart", background: "error" },
  stopped: { text: "$(error) kb-lsp: stopped", command: "kbLsp.restart", background: "error" },
};

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("kbLsp.status", vscode.StatusBarAlignment.Right);
  private state: State = { name: "starting", detail: "" };
  private status: Status | undefined;

  constructor() {
    this.item.name = "Knowledge library";
  }

  /** Why the views have nothing to show. */
  get excuse(): string | undefined {
    if (this.state.name !== "running") return DOWN[this.state.name] ? "kb-lsp is not running." : "kb-lsp is starting.";
    return this.status && !this.status.library ? "There is no library yet." : undefined;
  }

  showState(state: State): void {
    this.state = state;
    if (state.name !== "running") this.status = undefined;
    this.draw();
  }

  show(status: Status): void {
    this.status = status;
    this.draw();
  }

  dispose(): void {
    this.item.dispose();
  }

  private draw(): void {
    const down = DOWN[this.state.name];
    const status = this.state.name === "running" ? this.status : undefined;
    const look = down ? { ...down, tooltip: this.state.detail } : status && lookOf(status);
    const keys = { state: status ? stageOf(status) : this.state.name, hasFacts: Boolean(status?.facts) };
    for (const [key, value] of Object.entries(keys))
      void vscode.commands.executeCommand("setContext", `kbLsp.${key}`, value);
    if (!look) {
      this.item.hide();
      return;
    }
    const { text, tooltip, command, background } = look;
    const backgroundColor = background && new vscode.ThemeColor(`statusBarItem.${background}Background`);
    Object.assign(this.item, { text, tooltip, command, backgroundColor }).show();
  }
}

/** A server that is too old for the Library view is known by its status, which lacks `missing`. */
function stageOf({ library, missing }: Status): string {
  if (missing === undefined) return "outdated";
  return library ? "ready" : "noLibrary";
}

function lookOf({ library, missing, facts, problems, qmd, keywordOnly }: Status): Look {
  if (!library) {
    const tooltip = `There is no library${missing ? ` at ${missing}` : ""}. Click to create it, or set kbLsp.library.`;
    return { text: "$(book) No library", tooltip, command: "kbLsp.createLibrary" };
  }
  const parts = [`$(book) ${count(facts, "fact")}`, problems ? count(problems, "problem") : "", QMD[qmd.state ?? ""]];
  const details = [library, qmd.state && `qmd: ${qmd.detail}`, keywordOnly && `Keyword search only: ${keywordOnly}`];
  return {
    text: parts.filter(Boolean).join(" · "),
    tooltip: details.filter(Boolean).join("\n"),
    command: "kbLsp.review.focus",
    background: qmd.state === "failed" ? "warning" : undefined,
  };
}

function count(number: number, noun: string): string {
  return `${String(number)} ${noun}${number === 1 ? "" : "s"}`;
}
