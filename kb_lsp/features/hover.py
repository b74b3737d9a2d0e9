"""What is under the cursor, explained."""

from typing import NamedTuple

from kb_lsp.features.describe import describe, literal
from kb_lsp.features.fields import explain_field
from kb_lsp.rules.context import Context
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.text import Span

_MAX_DUPLICATES = 3


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(doc: Document, offset: int, context: Context) -> Hover | None:
    mention = doc.mention_at(offset)
    files = context.library.files(mention.number) if mention else []
    if not mention or not files:
        return Hover(*found) if (found := explain_field(doc, offset, context)) else None
    parts = [describe(path, context) for path in files[:_MAX_DUPLICATES]]
    if len(files) > 1:
        names = ", ".join(literal(context.library.layout.display(path)) for path in files[:_MAX_DUPLICATES])
        parts.insert(0, f"⚠ {len(files)} files have this ID: {names}")
    return Hover(mention.span if mention.span.holds(offset) else mention.extent(doc.text), "\n\n---\n\n".join(parts))
