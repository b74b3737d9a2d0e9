"""A cache of the documents that were read last, so that a burst of questions parses each once."""

from cachetools import LRUCache

from kb_lsp.syntax.document import Document

_MAX_DOCUMENTS = 256
_MAX_CHARACTERS = 4_000_000


def recent_documents() -> "LRUCache[str, Document]":
    """An empty cache, keyed by path."""
    return LRUCache(_MAX_CHARACTERS, getsizeof=_weight)


def _weight(doc: Document) -> int:
    """The floor limits the number of documents. The ceiling admits any one, where `LRUCache` would raise."""
    return min(max(len(doc.text), _MAX_CHARACTERS // _MAX_DOCUMENTS), _MAX_CHARACTERS)
