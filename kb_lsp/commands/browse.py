"""The list of facts, as a picker."""

from typing import NamedTuple

from kb_lsp.commands.base.call import Call, Choice
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.showing import MAX_CHOICES
from kb_lsp.commands.list import List, list_facts
from kb_lsp.features.describe import count
from kb_lsp.features.listing import Listed
from kb_lsp.syntax.text import Span, one_line


class Browse(NamedTuple):
    pass


@command("kb.browse", title="List facts")
async def browse(call: Call, args: Browse) -> Listed | None:
    """Pick a standing or a tag, and then one of its newest facts to open."""
    if not (rows := await list_facts(call, List())):
        call.tell("The library has no facts yet.")
        return None
    groups = {"All": rows}
    for row in rows:
        for name in (f"Standing: {row['standing']}", *(f"Tag: {one_line(tag, 40)}" for tag in row["tags"])):
            groups.setdefault(name, []).append(row)
    names = sorted(groups)[:MAX_CHOICES]
    rows = groups[
        names[await call.pick("List facts", [Choice(name, count(len(groups[name]), "fact")) for name in names])]
    ]
    choices = [
        Choice(f"{row['id']} {one_line(row['title'], 100)}", row["standing"] or "") for row in rows[:MAX_CHOICES]
    ]
    row = rows[await call.pick(f"The newest {len(choices)} of {len(rows)}", choices)]
    await call.show(call.library.document(row["path"]), Span(0, 0))
    return row
