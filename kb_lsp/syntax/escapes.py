"""What formatters do to a path or a name that is not in backticks."""

from kb_lsp.syntax.patterns import lazy

# A formatter writes `_x` as `\_x`, and `__init__.py` as `**init**.py`. It ends a line with `\` for a hard break.
ESCAPED = lazy(r"\\[_\[\]*#\r\n]|\*\*(?:(?<=[./:]\*\*)|(?=[a-z]+\*\*[./(]\S))(?P<bold>[a-z]+)\*\*")
_CODE_OR_ESCAPED = lazy(rf"`[^`\r\n]{{1,600}}`|{ESCAPED.pattern}")


def as_typed(text: str, start: int, end: int) -> tuple[str, list[int]]:
    """The text as it was typed, with each character's offset in `text`, and then the end."""
    parts, offsets = [], list[int]()
    for match in _CODE_OR_ESCAPED.finditer(text, start, end):
        if not match[0].startswith("`"):
            parts += [text[start : match.start()], f"__{match['bold']}__" if match["bold"] else match[0][1]]
            offsets += range(start, match.end() if match["bold"] else match.start() + 1)
            start = match.end()
    return "".join(parts) + text[start:end], [*offsets, *range(start, end + 1)]
