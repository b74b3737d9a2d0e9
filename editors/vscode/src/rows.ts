// How a fact looks in a side view. A narrow view cuts off the words after its title, so the icon gives the standing too.

import * as vscode from "vscode";

const ICONS: Record<string, [icon: string, colour: string]> = {
  fresh: ["pass", "testing.iconPassed"],
  unwatched: ["eye-closed", "charts.blue"],
  asserted: ["comment", "descriptionForeground"],
  undermined: ["debug-disconnect", "charts.purple"],
  stale: ["warning", "list.warningForeground"],
  invalidated: ["circle-slash", "list.errorForeground"],
};

export function iconOf(standing: string | null): vscode.ThemeIcon {
  const [icon, colour] = ICONS[standing ?? ""] ?? ["question", "descriptionForeground"];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
}

export function factItem(id: string, title: string, standing: string | null, about: string): vscode.TreeItem {
  const item = new vscode.TreeItem(title || id);
  item.description = [id, standing].filter(Boolean).join(" · ");
  item.contextValue = standing ?? undefined;
  item.tooltip = about;
  item.iconPath = iconOf(standing);
  item.accessibilityInformation = { label: `${id} ${title}, ${standing ?? "missing"}` };
  return item;
}
