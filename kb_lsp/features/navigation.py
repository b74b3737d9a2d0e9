"""Definitions and references."""

from typing import NamedTuple

from kb_lsp.library.library import Library
from kb_lsp.rules.model import Context, field_span
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.text import Span


class Place(NamedTuple):
    doc: Document
    span: Span


def number_at(doc: Document, offset: int) -> int | None:
    """The fact under the cursor, or else the fact that the cursor is in."""
    mention = doc.mention_at(offset)
    return mention.number if mention else doc.number


def declarations(library: Library, number: int) -> list[Place]:
    return [Place(doc, field_span(doc, "id")) for doc in map(library.document, library.files(number))]


def definitions(doc: Document, offset: int, context: Context) -> list[Place]:
    mention = doc.mention_at(offset)
    if mention is None:
        return []
    places = declarations(context.library, mention.number)
    slug = mention.slug(doc.text)
    named = [place for place in places if slug and place.doc.name[: -len(".md")].endswith(slug.of(doc.text))]
    return named or places


def references(library: Library, number: int) -> list[Place]:
    others = [path for path, doc in library.buffers.items() if doc.kind is Kind.OTHER and library.files(number)]
    docs = map(library.document, sorted({*library.citing(number), *library.files(number), *others}))
    return [Place(doc, mention.span) for doc in docs for mention in doc.citations if mention.number == number]
