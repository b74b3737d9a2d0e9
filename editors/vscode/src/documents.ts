// Keeps open Markdown files in step with the disk, in both directions.

import { readFileSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

export class Documents implements vscode.Disposable {
  private readonly watchers = new Map<vscode.TextDocument, vscode.Disposable>();
  /** The file when its document was last clean. VS Code's own check misses a change that keeps the size. */
  private readonly baselines = new WeakMap<vscode.TextDocument, Buffer | undefined>();
  private readonly listeners = [
    vscode.workspace.onDidOpenTextDocument(this.opened.bind(this)),
    vscode.workspace.onDidCloseTextDocument(this.closed.bind(this)),
    vscode.workspace.onDidSaveTextDocument(this.remember.bind(this)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (!document.isDirty) this.remember(document);
    }),
  ];

  constructor() {
    vscode.workspace.textDocuments.forEach(this.opened.bind(this));
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, ...this.watchers.values()).dispose();
  }

  /** Save without formatters, and never over another program's change. */
  async save(uri: string): Promise<boolean> {
    const wanted = vscode.Uri.parse(uri).toString();
    const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === wanted);
    if (!document) return false;
    if (document.isDirty && !this.changedOnDisk(document)) await saveAsItIs(document);
    return !document.isDirty;
  }

  private opened(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file" || document.languageId !== "markdown") return;
    // VS Code reloads a clean document when it hears of a change, but outside the workspace it
    // listens only for visible ones. Any watcher on the folder makes it hear.
    const folder = new vscode.RelativePattern(vscode.Uri.file(path.dirname(document.fileName)), "*");
    this.watchers.set(document, vscode.workspace.createFileSystemWatcher(folder));
    this.remember(document);
  }

  private closed(document: vscode.TextDocument): void {
    this.watchers.get(document)?.dispose();
    this.watchers.delete(document);
  }

  private remember(document: vscode.TextDocument): void {
    if (this.watchers.has(document)) this.baselines.set(document, read(document));
  }

  private changedOnDisk(document: vscode.TextDocument): boolean {
    const [before, now] = [this.baselines.get(document), read(document)];
    return before && now ? !before.equals(now) : before !== now;
  }
}

/** TextDocument.save() runs formatters. The command that doesn't works only on the active editor. */
async function saveAsItIs(document: vscode.TextDocument): Promise<void> {
  const previous = vscode.window.activeTextEditor;
  const group = vscode.window.tabGroups.all.find(({ tabs }) =>
    tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === document.uri.toString()),
  );
  const viewColumn = previous?.document === document ? previous.viewColumn : group?.viewColumn;
  await vscode.window.showTextDocument(document, { viewColumn, preview: false });
  await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  if (previous && previous.document !== document) {
    await vscode.window.showTextDocument(previous.document, previous.viewColumn);
  }
}

function read(document: vscode.TextDocument): Buffer | undefined {
  try {
    return readFileSync(document.fileName);
  } catch {
    return undefined;
  }
}
