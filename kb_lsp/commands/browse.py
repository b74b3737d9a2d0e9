"""The list of facts, as a picker."""

from kb_lsp.commands.base.call import Call, Choice
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.picking import pick_among
from kb_lsp.commands.base.shelving import shelved
from kb_lsp.commands.list import List, list_facts
from kb_lsp.features.describe import count
from kb_lsp.features.shelves import FACT_SHELVES, group_rows, newest_facts
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import Span
from kb_lsp.workflows.plan import Named


@command("kb.browse", title="List facts")
async def browse(call: Call, args: List) -> Named | None:
    """Open one of the facts that `list` gives. With no filter, the user first picks a standing, a tag or a month."""
    if not (paths := [row["path"] for row in await list_facts(call, args)]):
        call.tell("The library has no facts yet." if args == List() else "No fact passes that filter.")
        return None
    if args == List():
        paths = await _picked_group(call, paths)
    doc = call.library.document(await pick_among(call, f"{count(len(paths), 'fact')}, newest first", paths))
    await call.show(doc, Span(0, 0))
    return Named(id=fact_id(doc.number or 0), path=doc.path)


async def _picked_group(call: Call, every: list[str]) -> list[str]:
    choices, members = [Choice("All", count(len(every), "fact"))], [every]
    for shelf in sorted(FACT_SHELVES, key=lambda name: name != "standing"):
        groups = await shelved(call, shelf)
        for row in group_rows(shelf, groups):
            choices.append(Choice(f"{shelf.capitalize()}: {row['label']}", row["detail"]))
            members.append(groups[row["key"]])
    return newest_facts(members[await call.pick("List facts", choices)], call.library)
