"""Renaming a fact's file, with the links that spell out its name."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import quote as yaml_quote
from kb_lsp.syntax.editing import set_field
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import fact_id, number_in_name
from kb_lsp.syntax.text import Edit, Span, differences
from kb_lsp.workflows.naming import slugify
from kb_lsp.workflows.plan import Change, Move, Named, Plan, Refusal, Step, change, check_text


def links_to(doc: Document, name: str) -> Iterator[Span]:
    """The citations that spell out this file name, without its `.md`."""
    stem = name[: -len(".md")]
    spellings = "|".join(map(re.escape, {stem, quote(stem)}))
    link = re.compile(rf"(?:{spellings})(?![\w-])")
    for mention in doc.citations:
        match = link.match(doc.text, mention.span.start)
        # Where the name is just the ID, only what is plainly a link means the file.
        if match and (match.end() > mention.span.end or re.match(r"\]\]|\||\.md", doc.text[match.end() :][:3])):
            yield Span(*match.span())


def relink(library: Library, doc: Document, name: str, plan: Plan[Named]) -> list[Step]:
    """Points the links to `doc` at `name`. A URL is left alone. A file that can't be edited costs a note."""
    steps: list[Step] = []
    library.finish_index()
    plan.notes += [
        f"{library.layout.display(path)} can't be read, so no link in it follows." for path in library.unreadable
    ]
    for other in map(library.document, sorted(library.citing(doc.number)) if doc.number is not None else ()):
        if edits := [
            Edit(span, name[: -len(".md")]) for span in links_to(other, doc.name) if not other.is_in_url(span.start)
        ]:
            try:
                steps.append(change(other, edits))
            except Refusal as refusal:
                plan.notes.append(f"A link keeps the old name. {refusal}")
    return steps


def rename_file(library: Library, doc: Document, name: str, edits: list[Edit] | None = None) -> Plan[Named]:
    """Moves a fact to `name`, directly in the facts folder. `edits` are made to it first."""
    to = os.path.join(library.layout.facts, name)
    if to != doc.path and to in library:
        raise Refusal(f"{name} exists already.")
    plan = Plan(
        f"Renamed {doc.name} to {library.layout.display(to)}.", Named(id=fact_id(number_in_name(name) or 0), path=to)
    )
    own: list[Change] = [change(doc, edits)] if edits else []
    # Links first: by ID they resolve either way, and only while the old name exists can a rerun find them.
    keeps_id = number_in_name(name) == doc.number and name[:-3] != doc.name[:-3]
    plan.steps += [*own, *(relink(library, doc, name, plan) if keeps_id else ())]
    if to != doc.path:
        plan.steps.append(Move(doc.path, to))
    return plan


def with_title(doc: Document, title: str) -> Document:
    check_text(title := title.strip())
    if not title:
        raise Refusal("The title is empty.")
    return doc if title == doc.front.text("title") else change(doc, [set_field(doc, "title", yaml_quote(title))]).after


def retitle(library: Library, fact: Fact, title: str) -> Plan[Named]:
    """Gives a fact a new title and the slug to match. The ID stays."""
    doc, name = fact.doc, f"{fact_id(fact.doc.number or 0)}-{slugify(title.strip())}.md"
    return rename_file(library, doc, name, differences(doc.text, with_title(doc, title).text))
