"""The documents that were read last, so that a burst of questions parses each once."""

from collections import OrderedDict

from kb_lsp.syntax.document import Document

_MAX_DOCUMENTS = 256
_MAX_CHARACTERS = 4_000_000


class Recent:
    def __init__(self) -> None:
        self._documents: OrderedDict[str, Document] = OrderedDict()
        self._size = 0

    def get(self, path: str) -> Document | None:
        if path in self._documents:
            self._documents.move_to_end(path)
        return self._documents.get(path)

    def keep(self, doc: Document) -> Document:
        self.drop(doc.path)
        self._documents[doc.path] = doc
        self._size += len(doc.text)
        while len(self._documents) > _MAX_DOCUMENTS or (self._size > _MAX_CHARACTERS and len(self._documents) > 1):
            self.drop(next(iter(self._documents)))
        return doc

    def drop(self, path: str) -> None:
        if gone := self._documents.pop(path, None):
            self._size -= len(gone.text)
