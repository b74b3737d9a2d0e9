// Shows the server's questions and messages.

import * as vscode from "vscode";

/** About what fits in a quick pick, which cuts longer lines off. */
const WIDTH = 72;

interface Row extends vscode.QuickPickItem {
  index?: number;
}

/** VS Code turns `[a](command:b)` into a link and `$(c)` into an icon; a zero-width space stops both. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export async function input(params: { prompt: string; value?: string }): Promise<{ value: string } | null> {
  const value = await vscode.window.showInputBox({
    prompt: plain(params.prompt),
    value: params.value,
    ignoreFocusOut: true,
  });
  return value === undefined ? null : { value };
}

/** A quick pick's title has one line, so the rest of the prompt becomes rows that scroll but can't be chosen. */
export function pick(params: {
  prompt: string;
  items: { label: string; detail?: string }[];
}): Promise<{ index: number } | null> {
  const [title, ...lines] = params.prompt
    .split("\n")
    .flatMap((line) => wrap(line, WIDTH, true))
    .map(plain);
  const choices = params.items.map(({ label, detail }, index): Row => ({
    label: plain(label),
    detail: detail ? plain(detail) : undefined,
    index,
  }));
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = title;
  picker.ignoreFocusOut = true;
  picker.items = [
    ...lines.map((description) => ({ label: "", description, alwaysShow: true })),
    { label: "", kind: vscode.QuickPickItemKind.Separator },
    ...choices,
  ];
  picker.activeItems = choices.slice(0, 1);
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const index = picker.selectedItems[0]?.index;
      if (index === undefined) return;
      resolve({ index });
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(null);
      picker.dispose();
    });
    picker.show();
  });
}

/** With `hangs`, the later lines are indented under the first one's words. */
export function wrap(line: string, width: number, hangs: boolean): string[] {
  if (line.length <= width) return [line];
  const indent = " ".repeat(hangs ? Math.min(line.search(/[\p{L}\p{N}]|$/u) + 2, width / 2) : 0);
  const space = line.lastIndexOf(" ", width);
  const end = space > indent.length ? space : width;
  return [line.slice(0, end), ...wrap(indent + line.slice(end).trimStart(), width, hangs)];
}
