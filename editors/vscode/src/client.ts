// The language client, with the kb/* requests that let the server prompt and save.

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  type DynamicFeature,
  LanguageClient,
  ShowMessageNotification,
  type StaticFeature,
} from "vscode-languageclient/node";
import type { Documents } from "./documents";
import { input, pick, showMessage } from "./prompts";

const SETTINGS = ["library", "cards", "repos", "rules", "search.engine", "search.semantic", "qmd.sync"];
/** These name what is run or downloaded, so no workspace has a say. */
const MACHINE_SETTINGS = ["search.model", "qmd.path"];

const MARKDOWN = [{ scheme: "file", language: "markdown" }];
/** What is offered in every language: the text's sync, and the features whose providers VS Code merges. */
const EVERYWHERE = [
  ...["didOpen", "didChange", "didSave", "didClose"],
  ...["hover", "completion", "definition", "references", "codeAction", "codeLens", "inlayHint"],
].map((name) => `textDocument/${name}`);

/**
 * Keeps every other feature to Markdown. For rename, call hierarchy and highlights VS Code takes one provider,
 * and prefers an extension's to its own, so even one that answers nothing can displace the language's.
 */
class Client extends LanguageClient {
  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    const method = "registrationType" in feature ? feature.registrationType.method : "";
    if (method.startsWith("textDocument/") && !EVERYWHERE.includes(method)) {
      const initialize = feature.initialize.bind(feature);
      feature.initialize = (capabilities) => {
        initialize(capabilities, MARKDOWN);
      };
    }
    super.registerFeature(feature);
  }
}

const capability: StaticFeature = {
  fillClientCapabilities(capabilities) {
    const kbLsp = { version: 1, changed: true };
    capabilities.experimental = { ...(capabilities.experimental as object | undefined), kbLsp };
  },
  initialize() {},
  clear() {},
  getState: () => ({ kind: "static" }),
};

export function createClient(program: string, documents: Documents, log: vscode.LogOutputChannel): LanguageClient {
  // The default is the workspace, and Windows looks for programs in the current folder first.
  const cwd = vscode.workspace.isTrusted ? undefined : homedir();
  const client = new Client(
    "kbLsp",
    "kb-lsp",
    { command: program, args: ["serve"], options: { cwd } },
    {
      documentSelector: [{ scheme: "file" }, { language: "scminput" }],
      initializationOptions: serverSettings,
      markdown: { isTrusted: false, supportHtml: false },
      middleware: {
        // A rejected prepareRename would block another extension's Markdown rename, if that has no prepare step.
        prepareRename: (document, position, token, next) =>
          Promise.resolve(next(document, position, token)).catch(() => undefined),
      },
      outputChannel: log,
    },
  );
  client.registerFeature(capability);
  client.onNotification(ShowMessageNotification.type, showMessage);
  client.onRequest("kb/input", input);
  client.onRequest("kb/pick", pick);
  client.onRequest("kb/save", async ({ uri }: { uri: string }) => ({ saved: await documents.save(uri) }));
  // Documents has VS Code watch every open file, so the reload is already under way.
  client.onRequest("kb/reload", () => ({}));
  return client;
}

/** Only what the user has set, so that the server's config file decides the rest. */
export function serverSettings(): Record<string, unknown> {
  const section = vscode.workspace.getConfiguration("kbLsp");
  const settings: Record<string, unknown> = {};
  for (const name of [...SETTINGS, ...MACHINE_SETTINGS]) {
    const levels = section.inspect(name);
    const mayChoose = vscode.workspace.isTrusted && SETTINGS.includes(name);
    const value = (mayChoose ? levels?.workspaceValue : undefined) ?? levels?.globalValue;
    if (value !== undefined && value !== "") settings[name] = value;
  }
  return settings;
}
