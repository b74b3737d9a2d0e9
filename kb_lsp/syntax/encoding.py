"""Bytes to text and back, so that an edit keeps a file's encoding."""

import re
from typing import NamedTuple

MAX_FILE_BYTES = 2 * 1024 * 1024
TOO_LARGE = "This file is over the 2 MB limit. Split it, or move the bulk out of the library."
_NOT_TEXT = "This file is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
_CANDIDATES = ("utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Markdown starts with ASCII. Shown the whole file, chardet misses UTF-16 that has no BOM and few Latin letters.
_SAMPLE_BYTES = 128
_UTF8_CHARACTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}")


class Unreadable(Exception):
    """The bytes are not text that can be edited safely. The message says why, and what to do."""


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
_UTF8_BOM = Encoding("utf-8", b"\xef\xbb\xbf")
_WINDOWS = Encoding("cp1252")


def decode(data: bytes) -> tuple[str, Encoding]:
    """Returns the text, and the encoding that turns it back into exactly these bytes."""
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(TOO_LARGE)
    encoding = _detect(data)
    if encoding == _WINDOWS and _UTF8_CHARACTER.search(data):
        _refuse_mixed(data)
    try:
        text = data[len(encoding.bom) :].decode(encoding.codec)
    except UnicodeError:
        raise Unreadable(_NOT_TEXT) from None
    if "\0" in text:
        raise Unreadable(_NOT_TEXT)
    return text, encoding


def decode_source(data: bytes) -> str:
    """Returns the text of source code, which may be in any encoding and is never refused or written back.

    All but UTF-16 is read as UTF-8, so that one stray byte can't change how every other line reads.
    """
    encoding = _detect(data)
    return data[len(encoding.bom) :].decode("utf-8" if encoding == _WINDOWS else encoding.codec, "replace")


def _detect(data: bytes) -> Encoding:
    # UTF-8 needs no detection, so most runs never pay for loading chardet.
    if data.startswith(_UTF8_BOM.bom):
        return _UTF8_BOM
    if b"\0" not in data[:2]:  # ASCII text saved as UTF-16 is valid UTF-8 too
        try:
            data.decode()
            return UTF8
        except UnicodeError:
            pass
    import chardet

    name = chardet.detect(data, include_encodings=_CANDIDATES, max_bytes=_SAMPLE_BYTES, compat_names=False)["encoding"]
    if name == "utf-16":  # Python's codec of this name would write the machine's byte order, not the file's
        return Encoding("utf-16-le" if data[0] == 0xFF else "utf-16-be", data[:2])
    return Encoding(name) if name else _WINDOWS  # chardet gives no name to text with control characters


def _refuse_mixed(data: bytes) -> None:
    """chardet calls UTF-8 with a stray byte Windows-1252, which would garble all its other accents."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"Line {line} is not UTF-8, though other text here is. Retype its accents.") from None
