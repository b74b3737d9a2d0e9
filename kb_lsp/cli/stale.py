"""Prints anchors' verdicts."""

import os

from kb_lsp.cli.console import notice, say, say_json
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.stale import Judged
from kb_lsp.evidence.verdict import CHANGED, DELETED, FRESH, UNKNOWN
from kb_lsp.syntax.text import one_line


def print_verdicts(call: Call, rows: list[Judged], as_json: bool) -> int:
    stale = [row for row in rows if row["verdict"] in (CHANGED, DELETED)]
    if as_json:
        say_json(rows)
    for row in [] if as_json else stale:
        title = one_line(call.library.summary(row["path"]).title)
        say(f"{row['id']} {row['verdict']}: {title}\n    {one_line(row['reason'])}")
        if row["line"]:
            say(f"    now at {one_line(os.path.join(row['repo'] or '', row['file'] or ''))}:{row['line']}")
    kinds = [row["verdict"] for row in rows]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in (FRESH, CHANGED, DELETED, UNKNOWN) if kind in kinds)
    notice(f"Anchors: {counts or 'none'}.")
    return bool(stale)
