"""What the kinds of completion share."""

import re
from typing import Literal, NamedTuple

from kb_lsp.syntax.document import Document
from kb_lsp.syntax.text import Span

LIMIT = 50


class Item(NamedTuple):
    label: str
    text: str
    span: Span
    kind: Literal["fact", "key", "value", "snippet"] = "fact"
    detail: str = ""
    documentation: str = ""
    struck: bool = False


def key_at(doc: Document, offset: int) -> str:
    """The top-level front-matter key that the cursor is under. By lines, since half-typed YAML does not parse."""
    if doc.fence is None or not doc.fence.inner.start <= offset < doc.fence.inner.end:
        return ""
    keys = re.findall(r"(?<![^\r\n])([A-Za-z][\w-]*) *:", doc.text[doc.fence.inner.start : offset])
    return keys[-1].lower() if keys else ""
