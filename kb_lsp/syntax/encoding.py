"""Bytes to text and back, so that an edit keeps a file's encoding."""

import codecs
import re
from typing import NamedTuple

MAX_FILE_BYTES = 2 * 1024 * 1024
TOO_LARGE = "This file is over the 2 MB limit. Split it, or move the bulk out of the library."
_NOT_TEXT = "This file is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_UTF8_CHARACTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}")


class Unreadable(Exception):
    """Its message says why, and what to do."""


class Encoding(NamedTuple):
    codec: str = "utf-8"
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec)

    def can_hold(self, text: str) -> bool:
        try:
            text.encode(self.codec)
        except UnicodeError:
            return False
        return True


UTF8 = Encoding()


def decode(data: bytes) -> tuple[str, Encoding]:
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(TOO_LARGE)
    encoding = _announced(data)
    try:
        text = data[len(encoding.bom) :].decode(encoding.codec)
    except UnicodeError as error:
        if encoding != UTF8:
            raise Unreadable(_NOT_TEXT) from None
        if _UTF8_CHARACTER.search(data):
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise Unreadable(f"Line {line} is not UTF-8, though other text here is. Retype its accents.") from None
        encoding = Encoding("cp1252")
        try:
            text = data.decode(encoding.codec)
        except UnicodeError:
            raise Unreadable(_NOT_TEXT) from None
    if "\0" in text:
        raise Unreadable(_NOT_TEXT)
    return text, encoding


def _announced(data: bytes) -> Encoding:
    for bom, codec in _BOMS.items():
        if data.startswith(bom):
            return Encoding(codec, bom)
    if b"\0" in data[:2] and (head := data[:8]).count(0) == 4:
        # UTF-16 without a BOM: Markdown starts with ASCII, so every other byte is zero.
        if not any(head[1::2]):
            return Encoding("utf-16-le")
        if not any(head[::2]):
            return Encoding("utf-16-be")
    return UTF8
