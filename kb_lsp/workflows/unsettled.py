"""Citations that a renumbering left ambiguous.

The fact that moved lists their files under `unsettled:`, so the doubt travels with the library, and no file is changed
on a guess. An entry spells no ID in full, since that would be one more citation.
"""

import os
from collections.abc import Iterable

from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.editing import append_items, quote, remove_item
from kb_lsp.syntax.fact import UNSETTLED
from kb_lsp.syntax.ids import Mention, fact_id, link_around, number_in_path
from kb_lsp.syntax.text import Edit
from kb_lsp.workflows.citations import file_link, repoint
from kb_lsp.workflows.plan import Named, Plan, change, changes


def _known_as(library: Library, path: str) -> str:
    """A fact goes by its number, since a new title renames its file."""
    number = number_in_path(path) if library.layout.kind_of(path) is Kind.FACT else None
    return library.layout.display(path).replace(os.sep, "/") if number is None else f"facts/{number:03}"


def with_unsettled(library: Library, doc: Document, old: int, files: Iterable[str]) -> Document:
    entries = [quote(f"{old:03} in {name}") for name in dict.fromkeys(_known_as(library, path) for path in files)]
    return change(doc, append_items(doc, UNSETTLED, entries)).after if entries else doc


def may_mean(library: Library, doc: Document, mention: Mention) -> list[str]:
    """The renumbered facts that a citation may mean. A link is in no doubt, as it spells a file's name."""
    if not (moved := library.renumbered_from(mention.number)):
        return []
    entry = (mention.number, _known_as(library, doc.path))
    if doc.is_in_url(mention.span.start) or any(
        file_link(doc, each) for each in doc.citations_in(link_around(doc.text, mention.span))
    ):
        return []
    return sorted(path for path in moved if entry in library.summary(path).unsettled)


def settle(library: Library, doc: Document, mention: Mention, meant: str | None) -> Plan[Named]:
    """Points one citation at the fact `meant`. With None, the file's citations of that ID are right as they are."""
    old, moved = fact_id(mention.number), may_mean(library, doc, mention)
    after = change(doc, repoint(library, doc, mention, meant)).after if meant else doc
    name = fact_id(library.number_of(meant)) if meant else old
    plan = Plan(f"{doc.name} cites {name}.", Named(id=name, path=doc.path), changes(doc, after))
    if not meant or not any(
        may_mean(library, after, each) for each in after.citations if each.number == mention.number
    ):
        for fact in map(library.document, moved):
            plan.steps.append(change(fact, [_strike(fact, f"{mention.number:03} in {_known_as(library, doc.path)}")]))
    return plan


def _strike(fact: Document, entry: str) -> Edit:
    nodes = fact.front.scalars(UNSETTLED)
    if len(nodes) == 1:
        return Edit(fact.lines.whole(fact.front.fields[UNSETTLED].span), "")
    return remove_item(fact, next(node for node in nodes if node.text.strip().lstrip("0") == entry.lstrip("0")).span)
