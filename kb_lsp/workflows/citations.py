"""Pointing citations at another fact."""

import os
import re

from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import remove_item
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.history import keep_as_history
from kb_lsp.syntax.ids import Mention, fact_id, link_around, number_in_name, number_in_path
from kb_lsp.syntax.text import Edit, Span
from kb_lsp.workflows.plan import change
from kb_lsp.workflows.rename import links_to


def file_link(doc: Document, mention: Mention) -> Span | None:
    """Where a citation spells a file's name, less its `.md`. A URL names no file of this library."""
    text, start = doc.text, mention.span.start
    before = text[max(doc.lines.around(start).start, start - 300) : start]
    if doc.is_in_url(start):
        return None
    if (
        before.rpartition("]]")[2].rpartition("|")[2].count("[[")
        and text[mention.span.end : mention.span.end + 1] not in "]|#"
    ):
        rest = text[start : start + 300].partition("]]")[0].partition("|")[0].partition("#")[0]
        return Span(start, start + len(rest.rstrip("\\").removesuffix(".md"))) if "\n" not in rest else None
    name = Span(start, (mention.slug(text) or mention.span).end)
    return name if text.startswith(".md", name.end) else None


def repoint(library: Library, doc: Document, mention: Mention, path: str) -> list[Edit]:
    """Makes a citation mean the fact at `path`. Where it spells a file's name it gets that one's, and else its ID."""
    name, edits = os.path.basename(path), []
    spelled = [span for old in library.files(mention.number) for span in links_to(doc, os.path.basename(old))]
    for each in doc.citations_in(link_around(doc.text, mention.span)):
        if each.number == mention.number:
            span = file_link(doc, each) or next((span for span in spelled if span.start == each.span.start), None)
            edits.append(
                Edit(span, name[: -len(".md")]) if span else Edit(each.span, fact_id(number_in_name(name) or 0))
            )
    return edits


def unlist(card: Document, mention: Mention) -> Edit | None:
    """Takes a citation out of a card's `facts:`. None if it is elsewhere."""
    for node in card.front.scalars("facts"):
        if node.span.covers(mention.span):
            is_alone = {each.number for each in card.citations_in(node.span)} == {mention.number}
            return remove_item(card, node.span if is_alone else mention.span)
    return None


def drop_dependency(doc: Document, mention: Mention) -> Edit | None:
    """A list item goes whole, with what it says about the fact. None for a sentence, which is the user's to reword."""
    item = link_around(doc.text, mention.extent(doc.text))
    block = next((block for block in reversed(doc.blocks) if block.span.covers(item)), None)
    cited = {each.number for each in doc.citations_in(block.span)} if block and block.nested else None
    if block and cited == {mention.number} and "<!--" not in doc.lines.whole(block.span).of(doc.text):
        return Edit(doc.lines.whole(block.span), "")
    line = doc.lines.around(item.start)
    rest = doc.text[line.start : item.start] + doc.text[item.end : line.end]
    is_list = not re.sub(r"<!--.*-->|\S*FACT-\S*|[\W\d]", "", rest[:500])
    return remove_item(doc, item) if is_list else None


def redepend(library: Library, fact: Fact, old: int, path: str) -> Document:
    """The fact, resting on the one at `path` in place of `old`. It comes to rest on nothing twice, nor on itself."""
    doc, new = fact.doc, number_in_path(path)
    if new != doc.number and new not in fact.depends_on:
        edits = (edit for each in fact.dependencies if each.number == old for edit in repoint(library, doc, each, path))
        return change(doc, list(dict.fromkeys(edits))).after
    for mention in reversed([each for each in fact.dependencies if each.number == old]):
        if mention in Fact(doc).dependencies:  # the other half of a link has gone with it
            is_bare = len(re.findall(r"\w+", doc.lines.around(mention.span.start).of(doc.text))) == 2
            edit = drop_dependency(doc, mention) if is_bare else None
            doc = change(doc, [edit or keep_as_history(doc, mention)]).after
    return doc
