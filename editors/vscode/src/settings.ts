// Reads the user's and the workspace's settings for the server.

import { homedir } from "node:os";
import * as vscode from "vscode";

const SETTINGS = ["library", "cards", "repos", "rules", "search.engine", "search.semantic", "qmd.sync"];
/** These name what is run or downloaded, so no workspace has a say. */
const MACHINE_SETTINGS = ["search.model", "qmd.path"];

/** Only what the user has set, so that the server's config file decides the rest. */
export function serverSettings(): Record<string, unknown> {
  const section = vscode.workspace.getConfiguration("kbLsp");
  const settings: Record<string, unknown> = {};
  for (const name of [...SETTINGS, ...MACHINE_SETTINGS]) {
    const levels = section.inspect(name);
    const isFree = SETTINGS.includes(name);
    const [user, workspace] = [
      levels?.globalValue,
      vscode.workspace.isTrusted && isFree ? levels?.workspaceValue : undefined,
    ];
    const value = isTable(user) && isTable(workspace) ? { ...user, ...workspace } : (workspace ?? user);
    if (value !== undefined && value !== "") settings[name] = expand(value, isFree || vscode.workspace.isTrusted);
  }
  return settings;
}

export function serverPath(): string {
  const value = expand(vscode.workspace.getConfiguration("kbLsp").get("serverPath"), vscode.workspace.isTrusted);
  return typeof value === "string" ? value.trim() : "";
}

function isTable(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** VS Code leaves variables in settings to each extension. One with no value stays, and the server then names it. */
function expand(value: unknown, mayUseWorkspace: boolean): unknown {
  if (Array.isArray(value)) return value.map((each) => expand(each, mayUseWorkspace));
  if (typeof value !== "string") return value;
  const folders = mayUseWorkspace ? vscode.workspace.workspaceFolders : undefined;
  return value.replace(/\$\{(\w+)(?::([^}]+))?\}/g, (whole, kind: string, name: string | undefined) => {
    if (kind === "userHome") return homedir();
    if (kind === "env") return process.env[name ?? ""] ?? whole;
    if (kind !== "workspaceFolder") return whole;
    return folders?.find((folder) => name === undefined || folder.name === name)?.uri.fsPath ?? whole;
  });
}
