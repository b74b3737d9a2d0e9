"""Markdown's block structure, and the regions that are not content: fenced code and HTML comments."""

from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from kb_lsp.syntax.patterns import lazy
from kb_lsp.syntax.text import Lines, Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

_CONTAINER_MARKS = lazy(r"(?:[ \t\ufeff]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t]))*+[ \t\ufeff]*(?:\[[ xX]\] +)?")
_CODE_OR_COMMENT = lazy(r"(?<!`)(`{1,3})(?!`)[^\r\n]{1,300}?(?<!`)\1(?!`)|(?<!\\)<!--")
_PLAIN_LINE = lazy(
    r"(?:(#{1,6} |- )?((?![0-9]+[.)]|\[[ xX]\])(?:[^\W_]|[→\[(]|`(?!`)|\*\*(?=[^\W_]))"
    r"[^\r\n\0\xa0]*+(?<![\s#])))?(?:\r?\n|\Z)"
)
_NOT_LINE_END = lazy(r"[^\r\n]")

BlockKind = Literal["heading", "paragraph", "fence", "code", "comment", "rule"]
_KINDS: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "fence": "fence",
    "code_block": "code",
    "html_block": "comment",
    "hr": "rule",
}


class Block(NamedTuple):
    kind: BlockKind
    span: Span  # without list and quote marks
    nested: bool = False  # in a list or a quote
    level: int = 0
    title: str = ""
    underlined: bool = False


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    def closed_comment(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
        # Other HTML, or a comment still being typed, must not swallow the headings below it.
        at = state.bMarks[line] + state.tShift[line]
        if not state.src.startswith("<!--", at):
            return False
        if "last_close" not in state.env:
            state.env["last_close"] = state.src.rfind("-->")
        return at < state.env["last_close"] and html_block(state, line, end, silent)

    parser = MarkdownIt("commonmark").disable(["inline", "text_join", "reference"])
    parser.block.ruler.at("html_block", closed_comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def parse_blocks(lines: Lines, start: int) -> list[Block]:
    """The leaf blocks from `start`, which begins a line."""
    blocks = plain_blocks(lines.text, start)
    return full_blocks(lines, start) if blocks is None else blocks


def plain_blocks(text: str, start: int) -> list[Block] | None:
    """The same, ten times faster, for text that is only headings, paragraphs and flat bullets. Else None."""
    blocks: list[Block] = []
    is_open = False
    while start < len(text):
        if (line := _PLAIN_LINE.match(text, start)) is None:
            return None
        start, span = line.end(), Span(*line.span(2))
        if line[1] and line[1][0] == "#":
            blocks.append(Block("heading", Span(line.start(), span.end), False, len(line[1]) - 1, line[2]))
        elif line[2] and is_open and not line[1]:
            blocks[-1] = blocks[-1]._replace(span=Span(blocks[-1].span.start, span.end))
        elif line[2]:
            blocks.append(Block("paragraph", span, bool(line[1])))
        is_open = bool(line[2]) and blocks[-1].kind == "paragraph"
    return blocks


def full_blocks(lines: Lines, start: int) -> list[Block]:
    text, first = lines.text, lines.number(start)
    tokens = _parser().parse(text[start:].removeprefix("\ufeff").replace("\xa0", " "))
    blocks = []
    for index, token in enumerate(tokens):
        kind = _KINDS.get(token.type)
        if kind is None or token.map is None:
            continue
        begin, end = lines.span(first + token.map[0]).start, lines.span(first + token.map[1] - 1).end
        if token.level and (marks := _CONTAINER_MARKS.match(text, begin, end)):
            begin = marks.end()
        span = Span(begin + text.startswith("\ufeff", begin, end), end).trimmed(text)
        if kind == "heading":
            title = tokens[index + 1].content
            blocks.append(Block(kind, span, token.level > 0, int(token.tag[1]), title, token.markup in "-="))
        else:
            blocks.append(Block(kind, span, token.level > 0))
    return blocks


def find_comments(text: str, start: int, fences: list[Span]) -> list[Span]:
    comments: list[Span] = []
    last_close = text.rfind("-->")
    at = start
    for fence in [*fences, Span(len(text), len(text))]:
        while at < fence.start and (match := _CODE_OR_COMMENT.search(text, at, fence.start)):
            at = match.end()
            if match[0] == "<!--" and match.start() + 2 <= last_close:
                close = text.find("-->", match.start() + 2, fence.start)
                if close < 0:
                    break
                at = close + 3
                comments.append(Span(match.start(), at))
        at = max(at, fence.end)
    return comments


def blank_out(text: str, regions: list[Span]) -> str:
    """The same text with spaces over the regions, so that offsets still hold."""
    parts, done = [], 0
    for region in regions:
        parts += [text[done : region.start], _NOT_LINE_END.sub(" ", region.of(text))]
        done = region.end
    return "".join(parts) + text[done:]
