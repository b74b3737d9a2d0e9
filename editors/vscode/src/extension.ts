// Keeps one server running, in step with the settings.

import * as vscode from "vscode";
import { DidChangeConfigurationNotification, type LanguageClient } from "vscode-languageclient/node";
import { createClient, serverSettings } from "./client";
import { here, registerCommands } from "./commands";
import { Documents } from "./documents";
import { Graphs } from "./graph";
import { findServer } from "./locate";
import { plain } from "./prompts";
import { type Ask, Review } from "./review";
import { type Status, StatusItem } from "./status";
import { Views } from "./views";

const INSTALL =
  "Install it from a clone of the project with `pipx install <path of the clone>` " +
  "or `uv tool install <path of the clone>`, or set kbLsp.serverPath.";

let client: LanguageClient | undefined;
let queue = Promise.resolve();

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("kb-lsp", { log: true });
  const documents = new Documents();
  const status = new StatusItem();
  const ask: Ask = async (command, argument) =>
    client?.isRunning() ? vscode.commands.executeCommand(command, argument) : null;
  const views = new Views(ask);
  const graphs = new Graphs(context.extensionUri, ask);
  const review = new Review(ask, views.refresh.bind(views, true));

  /** One step at a time, so that quick changes never leave two servers running. */
  function enqueue(step: () => Promise<void>): void {
    queue = queue.then(step).catch((error: unknown) => {
      log.error(String(error));
    });
  }

  function restart(): void {
    enqueue(async () => {
      await stop();
      status.hide();
    });
    enqueue(start);
  }

  async function start(): Promise<void> {
    if (client) return;
    const configured = vscode.workspace.getConfiguration("kbLsp").get<unknown>("serverPath");
    const wanted = typeof configured === "string" ? configured.trim() : "";
    const program = findServer(wanted);
    if (!program) {
      void explain(wanted ? `kb-lsp was not found at "${wanted}".` : "kb-lsp was not found.");
      return;
    }
    log.info(`Starting ${program}`);
    client = createClient(program, documents, log);
    client.onNotification("kb/status", (state: Status) => {
      status.show(state);
      views.follow(state);
    });
    client.onNotification("kb/changed", graphs.refresh.bind(graphs));
    await client.start();
  }

  /** Whether the server is up. If it is not, the user has been told why. */
  async function ready(): Promise<boolean> {
    enqueue(start);
    await queue;
    return client?.isRunning() ?? false;
  }

  async function explain(problem: string): Promise<void> {
    const choice = await vscode.window.showErrorMessage(plain(`${problem} ${INSTALL}`), "Try again", "Open settings");
    if (choice === "Try again") restart();
    if (choice === "Open settings") await vscode.commands.executeCommand("workbench.action.openSettings", "kbLsp");
  }

  context.subscriptions.push(
    log,
    documents,
    status,
    views,
    review,
    graphs,
    ...registerCommands(context.extension, ready, {
      ...review.handlers,
      startReview: async (row: never) => (await ready()) && review.handlers.startReview(row),
      restart,
      showGraph: async () => (await ready()) && graphs.show(here()),
      addRelated: views.addRelated,
      showLog: () => {
        log.show();
      },
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("kbLsp.serverPath")) restart();
      else if (event.affectsConfiguration("kbLsp")) enqueue(sendSettings);
    }),
  );
  enqueue(start);
}

export function deactivate(): Promise<void> {
  return queue.then(stop);
}

async function stop(): Promise<void> {
  const old = client;
  client = undefined;
  await old?.dispose();
}

async function sendSettings(): Promise<void> {
  await client?.sendNotification(DidChangeConfigurationNotification.type, { settings: { kbLsp: serverSettings() } });
}
