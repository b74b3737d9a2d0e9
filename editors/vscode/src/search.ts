// The search picker, which searches again as the user types.

import * as vscode from "vscode";
import { plain } from "./prompts";
import type { Ask } from "./server";

interface Hit {
  label: string;
  detail: string;
  weak: boolean;
  file: string;
  line: number;
}

type Item = vscode.QuickPickItem & { hit?: Hit };

export function pickHit(ask: Ask): Promise<Hit | undefined> {
  const picker = vscode.window.createQuickPick<Item>();
  picker.placeholder = "Search by meaning, words or ID";
  picker.title = "Search facts and spikes";
  // VS Code would move the rows that hold the typed letters to the top. Its API for that is not in the typings yet.
  Object.assign(picker, { sortByLabel: false });
  let shown = "";
  let accepted: string | undefined; // the query at which Enter was pressed, if that was before its hits came

  return new Promise((resolve) => {
    function choose(hit: Hit | undefined): void {
      if (!hit) return;
      resolve(hit);
      picker.hide();
    }

    /** One search at a time, so that quick typing queues none. */
    async function search(): Promise<void> {
      if (picker.busy) return;
      picker.busy = true;
      try {
        while (shown !== picker.value) {
          const query = picker.value;
          const hits = (await ask<Hit[]>("kb.findRows", { query })) ?? [];
          picker.items = query.trim() ? itemsOf(hits) : [];
          shown = query;
          if (accepted === query && query === picker.value) choose(hits.find(({ weak }) => !weak));
        }
      } finally {
        picker.busy = false;
        accepted = undefined;
      }
    }

    picker.onDidChangeValue(search);
    picker.onDidAccept(() => {
      const row = picker.items.findIndex((item) => picker.selectedItems.includes(item));
      if (shown !== picker.value) accepted = picker.value;
      else choose(picker.items[row]?.hit ?? picker.items[row + 1]?.hit); // a heading stands for its first hit
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}

/** VS Code hides separators while a filter is typed, so a row of text heads the weak hits. */
function itemsOf(hits: Hit[]): Item[] {
  const heading = (description: string): Item => ({ label: "", description, alwaysShow: true });
  const item = (hit: Hit): Item => ({ label: plain(hit.label), detail: plain(hit.detail), alwaysShow: true, hit });
  const [good, weak] = [hits.filter(({ weak }) => !weak), hits.filter(({ weak }) => weak)];
  if (!weak.length) return good.length ? good.map(item) : [heading("Nothing was found.")];
  return [...good.map(item), heading(good.length ? "Weak matches" : "Only weak matches"), ...weak.map(item)];
}
