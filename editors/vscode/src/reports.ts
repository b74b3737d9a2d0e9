// Shows what the server has to tell: a short notification, with the whole of it in a page that stays.

import * as vscode from "vscode";
import { MessageType, type ShowMessageParams } from "vscode-languageclient/node";
import { plain, wrap } from "./prompts";

const PAGE = vscode.Uri.from({ scheme: "kb-report", path: "/Last result" });
/** A notification without buttons is cut to one line, of about this length. */
const ONE_LINE = 50;

interface Place {
  uri: string;
  line: number;
  text: string;
}

export interface Report {
  type: MessageType;
  brief: string;
  parts: string[];
  places: Place[];
  made?: Place;
}

export class Reports implements vscode.Disposable, vscode.TextDocumentContentProvider, vscode.DocumentLinkProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly providers = [
    vscode.workspace.registerTextDocumentContentProvider(PAGE.scheme, this),
    vscode.languages.registerDocumentLinkProvider({ scheme: PAGE.scheme }, this),
  ];
  private last: Report | undefined;
  private lines: { text: string; place?: Place }[] = [];

  message({ type, message }: ShowMessageParams): void {
    void this.tell({ type, brief: message, parts: [message], places: [] });
  }

  async tell(report: Report): Promise<void> {
    const { type, brief, places, made } = (this.last = report);
    const details = places.length ? "Show them" : brief.length > ONE_LINE && "Details";
    const buttons = [made && `Open ${made.text}`, details].filter((title) => typeof title === "string");
    const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
    const show =
      type === MessageType.Error
        ? showErrorMessage
        : type === MessageType.Warning
          ? showWarningMessage
          : showInformationMessage;
    const choice = await show(plain(brief), ...buttons);
    if (choice === details) await this.open(report);
    else if (choice && made) await vscode.window.showTextDocument(vscode.Uri.parse(made.uri));
  }

  async open(report = this.last): Promise<void> {
    const words = (report?.parts ?? ["Nothing has been reported yet."]).flatMap((part) => [
      ...wrap(part, 60, false),
      "",
    ]);
    const places = (report?.places ?? []).map((place) => {
      const name = vscode.Uri.parse(place.uri).path.split("/").at(-1) ?? "";
      return { text: `${place.text} in ${name}:${String(place.line)}`, place };
    });
    this.lines = [...words.map((text) => ({ text })), ...places];
    this.changed.fire(PAGE);
    await vscode.window.showTextDocument(PAGE, { viewColumn: vscode.ViewColumn.Beside, preview: false });
  }

  provideTextDocumentContent(): string {
    return this.lines.map(({ text }) => `${text}\n`).join("");
  }

  provideDocumentLinks(): vscode.DocumentLink[] {
    return this.lines.flatMap(({ text, place }, row) => {
      const target = place && vscode.Uri.parse(place.uri).with({ fragment: `L${String(place.line)}` });
      return target ? [new vscode.DocumentLink(new vscode.Range(row, 0, row, text.length), target)] : [];
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.changed, ...this.providers).dispose();
  }
}
