"""A spike's card and theorems."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from kb_lsp.syntax.anchors import Anchor, find_anchors, is_watchable, says_something
from kb_lsp.syntax.card import card_id_in
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.doubts import doubt_in, doubt_in_heading
from kb_lsp.syntax.ids import find_mentions
from kb_lsp.syntax.markdown import Block
from kb_lsp.syntax.names import read_name
from kb_lsp.syntax.patterns import lazy
from kb_lsp.syntax.sections import unescape
from kb_lsp.syntax.text import Span, within

LABEL = lazy(r"(?!FACT)[A-Z]{1,3}-?[0-9]{1,4}(?:\.[0-9]{1,3})?[a-z]?")
LABEL_USE = lazy(rf"(?<![\w-]){LABEL.pattern}(?![\w-])")

_CARD_LINE = lazy(
    r"(?<![^\r\n\ufeff])[ \t]*+(?:[-*] )?[*_]{0,2}card[*_]{0,2}:[*_]{0,2}[ \t]*+[`\"'\[#]{0,3}([\w~./-]{1,200})", re.I
)
_LABELLED = lazy(rf"(?:\*\*)?\[({LABEL.pattern})\](?![(\[]):?(?:\*\*)?:?(?:[ \t]+|$)")
_MARKED = lazy(r"(?:\*\*|__)?theorem(?: [\w.-]{1,8})?(?::(?:\*\*|__)?|(?:\*\*|__):)[ \t]*", re.I)
_HEADED = lazy(r"((?:TH|Theorem)[- ]?[0-9]{1,4})\b[ \t]*[—–:.-]*[ \t]*(.*)", re.I | re.S)
_DETAIL = lazy(
    r"(?:[-*+] +)?(?:↳ *)?[*_]{0,2}(?:(anchored(?: at| in| to)?|anchors?|evidence)|depends on)[*_]{0,2}:(?:\*\*|__)?",
    re.I,
)
_ARROW = lazy(r"(?:→|->)[ \t]*(?:[`\[]{0,2}FACT-[0-9]{3,9}[^\s,]*+[ \t,]*+)++")
_INLINE_DETAIL = lazy(r"(?<=\S )↳")
_CLOSING_TAG = lazy(r"</[a-z]+>")
_INTRODUCES = lazy(r":[*_]{0,2}\Z")
_ITEM = lazy(r" *(?:[-*+]|[0-9]{1,9}[.)]) ")
_QUOTE_MARKS = lazy(r"[ \t>]*")
_STATUS = lazy(r"[*_]{0,2}(?:status|verdict)[*_]{0,2}:", re.I)
_CALLED_COMMIT = lazy(r"(?:\b(?:commits?|sha|rev|revision|as of)[:*]{0,3}\s+[`\[]?|/commits?/)\Z", re.I)
_BESIDE = lazy(r"[\s`(),:@]*(?:(?:at|in|since)[\s`]+)?")


@dataclass(frozen=True)
class Theorem:
    form: Literal["labelled", "headed", "marked", "paragraph"]
    extent: Span  # all of it, with the label or heading
    span: Span  # what a promotion replaces
    claim: Span
    statement: str
    evidence: str = ""
    depends: str = ""
    notes: str = ""
    label: str = ""
    label_span: Span | None = None
    title: str = ""
    fact: int | None = None  # the one fact that its arrow points at
    commit: str = ""  # the one that its own sentence names
    doubt: str = ""  # "not traversed", "unverified", "needing verification" or "refuted", if it is marked so

    @property
    def anchored(self) -> bool:
        return is_watchable(self.evidence)

    @property
    def lone_word(self) -> str:
        """The evidence, if it is one plain word. That is an anchor only if the code defines it."""
        word = self.evidence.strip().removeprefix("- ").removesuffix(".").strip("*")
        name = read_name(word, quoted=True) if says_something(word) and not self.anchored else None
        return word if name and name[0] == word and is_watchable(f"`{word}`") else ""

    @property
    def dated_evidence(self) -> str:
        """The evidence, with the commit from the theorem's sentence if its anchors have none of their own."""
        anchors = [anchor for anchor in find_anchors(self.evidence) if anchor.kind != "file"] if self.commit else []
        if not anchors or any(anchor.kind == "commit" or anchor.commit for anchor in anchors):
            return self.evidence
        return f"{self.evidence}\n\nAs of commit {self.commit}."


def spike_card(doc: Document) -> str:
    match = _CARD_LINE.search(doc.prose, doc.body.start)
    named = doc.front.text("card") or (match[1].rstrip(".") if match else "")
    return card_id_in(named) if any(character.isdigit() for character in named) else ""


def spike_title(doc: Document) -> str:
    heading = next((block.title for block in doc.blocks if block.kind == "heading"), "")
    return doc.front.text("title") or heading or doc.name[: -len(".md")]


def parse_theorems(doc: Document) -> list[Theorem]:
    """Every paragraph is one, with the anchor and dependency lines that follow it."""
    theorems: list[Theorem] = []
    doubted: list[tuple[int, str]] = []  # the level and mark of each heading above that has one
    runs = [run for block in doc.blocks for run in _runs(doc, block)]
    index = 0
    while index < len(runs):
        block, lines = runs[index]
        index += 1
        heading = _HEADED.match(block.title) if block.kind == "heading" else None
        if block.kind == "heading":
            doubted = [each for each in doubted if each[0] < block.level]
            doubted += [(block.level, doubt)] if (doubt := doubt_in_heading(block.title)) else []
        if heading and index < len(runs) and runs[index][0].kind == "paragraph":
            if _LABELLED.match(doc.visible, *runs[index][1][0]):
                continue
            lines = runs[index][1]
            index += 1
        elif block.kind != "paragraph" or _CARD_LINE.search(doc.visible, lines[0].start, lines[-1].end):
            continue
        end = _last_detail(doc, runs, index, lines, skip_prose=heading is not None)
        lines = lines + [line for _, more in runs[index:end] for line in more]
        index = end
        theorem = _read(doc, lines)
        if heading:
            extent = Span(block.span.start, theorem.extent.end)
            title = heading[2].strip()
            theorem = replace(
                theorem, form="headed", extent=extent, label=heading[1], label_span=block.span, title=title
            )
        doubt = theorem.doubt or doubt_in(theorem.title) or (doubted[-1][1] if doubted else "")
        if not doubt and index < len(runs) and runs[index][0].kind == "paragraph":
            following = runs[index][1][0]
            doubt = doubt_in(following.of(doc.visible)) if _STATUS.match(doc.visible, *following) else ""
        theorems.append(replace(theorem, doubt=doubt) if doubt else theorem)
    return theorems


def _runs(doc: Document, block: Block) -> list[tuple[Block, list[Span]]]:
    """A block's lines, cut wherever another theorem starts without a blank line."""
    runs: list[tuple[Block, list[Span]]] = []
    margin = 0
    for line in _lines(doc, block.span):
        column = line.start - doc.lines.around(line.start).start
        if _CLOSING_TAG.fullmatch(doc.visible, *line) and block.kind == "paragraph":
            runs.append((block._replace(kind="rule"), []))
        elif (
            not runs
            or runs[-1][0].kind != block.kind
            or (block.kind == "paragraph" and column <= margin and _starts_theorem(doc, line))
        ):
            runs.append((block, []))
            margin = column
        runs[-1][1].append(line)
    return runs


def _lines(doc: Document, span: Span) -> list[Span]:
    lines = []
    for line in doc.lines.split(span):
        marks = _QUOTE_MARKS.match(doc.visible, *line)
        quoted = marks and ">" in doc.text[doc.lines.around(span.start).start : span.start]
        line = Span(marks.end() if marks and quoted else line.start, line.end).trimmed(doc.visible)
        cuts = [line.start, *(arrow.start() for arrow in _INLINE_DETAIL.finditer(doc.visible, *line)), line.end]
        lines += [Span(*part).trimmed(doc.visible) for part in pairwise(cuts) if part[1] > part[0]]
    return lines


def _starts_theorem(doc: Document, line: Span) -> bool:
    return bool(_LABELLED.match(doc.visible, *line) or _MARKED.match(doc.visible, *line))


def _last_detail(
    doc: Document, runs: list[tuple[Block, list[Span]]], start: int, own: list[Span], *, skip_prose: bool
) -> int:
    """The index after the last run that continues a theorem. Under a heading, prose may precede the anchor."""
    if _ARROW.fullmatch(doc.visible, *own[-1]):
        return start
    end, margin = start, _column(doc, own[0])
    skip_prose = skip_prose and not any(_DETAIL.match(doc.visible, *line) for line in own)
    expects_list = bool(_INTRODUCES.search(doc.visible, *own[-1]))
    for index in range(start, len(runs)):
        block, lines = runs[index]
        is_code = block.kind == "fence"
        if block.kind in ("heading", "rule") or (not is_code and _starts_theorem(doc, lines[0])):
            break
        details = [] if is_code else [bool(_DETAIL.match(doc.visible, *line)) for line in lines]
        is_item = expects_list and (is_code or (block.nested and _column(doc, lines[0]) > margin))
        if any(details[: None if skip_prose else 1]) or doc.text.startswith("↳", lines[0].start):
            end, skip_prose = index + 1, False
            expects_list = bool(_INTRODUCES.search(doc.visible, *lines[-1]))
        elif is_item:
            end = index + 1
        elif skip_prose:
            expects_list = False
        else:
            break
    return end


def _column(doc: Document, line: Span) -> int:
    return doc.lines.position(line.start)[1]


def _read(doc: Document, lines: list[Span]) -> Theorem:
    text = doc.visible
    extent = Span(lines[0].start, lines[-1].end)
    labelled, marked = _LABELLED.match(text, *lines[0]), _MARKED.match(text, *lines[0])
    if prefix := labelled or marked:
        lines = [line for line in (Span(prefix.end(), lines[0].end), *lines[1:]) if line.end > line.start]
    cited = []
    if lines and _ARROW.fullmatch(text, *lines[-1]):
        cited = [mention.number for mention in find_mentions(text, *lines.pop())]
    span = Span(extent.start if marked else lines[0].start, lines[-1].end) if lines else Span(extent.end, extent.end)
    claim, parts = _sort_lines(doc, lines)
    statement = "\n".join(parts["claim"]).strip()
    inline = _anchors_in_claim(statement)
    evidence, notes = ("\n".join(parts[name]).strip() for name in ("evidence", "notes"))
    theorem = Theorem(
        form="labelled" if labelled else "marked" if marked else "paragraph",
        extent=extent,
        span=span,
        claim=Span(claim[0].start, claim[-1].end) if claim else span,
        statement=statement,
        evidence=evidence or ", ".join(_as_evidence(anchor, statement) for anchor in inline),
        depends=" ".join(parts["depends"]).strip(),
        notes=notes,
        label=labelled[1] if labelled else "",
        label_span=Span(*labelled.span(1)) if labelled else None,
        fact=cited[0] if len(cited) == 1 else None,
        commit=next((anchor.text for anchor in inline if anchor.kind == "commit"), ""),
        doubt=doubt_in(statement) or doubt_in(evidence, is_claim=False) or doubt_in(notes),
    )
    return replace(theorem, evidence=theorem.dated_evidence) if theorem.commit else theorem


def _anchors_in_claim(statement: str) -> list[Anchor]:
    """Its places, each `path::name`, and its commits. Other names and files are only what it talks about."""
    anchors = [
        anchor
        for anchor in find_anchors(statement)
        if anchor.kind in ("place", "commit") or (anchor.path and f"{anchor.path}::" in anchor.span.of(statement))
    ]

    def is_meant(index: int, commit: Anchor) -> bool:
        """A claim may hold any number or ID, so a hash must be called a commit, or stand right by a place."""
        if _CALLED_COMMIT.search(statement, max(0, commit.span.start - 20), commit.span.start):
            return True
        return not commit.text.isdigit() and any(
            left.kind != right.kind and _BESIDE.fullmatch(statement, left.span.end, right.span.start)
            for left, right in pairwise(anchors[max(0, index - 1) : index + 2])
        )

    return [anchor for index, anchor in enumerate(anchors) if anchor.kind != "commit" or is_meant(index, anchor)]


def _as_evidence(anchor: Anchor, statement: str) -> str:
    """Spelled so that it reads the same outside its sentence."""
    if anchor.kind == "commit":
        return f"commit {anchor.text}"
    written = anchor.span.of(statement)
    again = [(each.text, each.path) for each in find_anchors(written)]
    if again == [(anchor.text, anchor.path)]:
        return written
    lines = f"#L{anchor.first}" + (f"-L{anchor.last}" if anchor.is_range else "")
    return f"`{anchor.text}{lines}`" if anchor.kind == "place" else f"`{written}`"


def _sort_lines(doc: Document, lines: list[Span]) -> tuple[list[Span], dict[str, list[str]]]:
    """Every line lands somewhere, with its list marks and indentation, so that a promotion loses nothing."""
    claim: list[Span] = []
    parts: dict[str, list[str]] = {"claim": [], "evidence": [], "depends": [], "notes": []}
    current, margin, previous = "claim", 0, None
    for line, lead in zip(lines, _leads(doc, lines), strict=True):
        row, column = doc.lines.position(line.start)
        between = range(row if previous is None else previous + 1, row)
        gap = any(not doc.lines.span(blank).of(doc.text).strip(" \t>") for blank in between)
        previous, is_code, text = row, within(doc.fences, line.start), lead + doc.content(line)
        if not is_code and (detail := _DETAIL.match(doc.visible, *line)):
            current, margin = "evidence" if detail[1] else "depends", column
            text = doc.content(Span(detail.end(), line.end))
        elif is_code or _ITEM.match(text) or (gap and text.startswith("    ") and not text.lstrip().startswith("↳")):
            parts[current] += [""] * gap
        elif gap or doc.text.startswith("↳", line.start):
            current = "notes"
            parts[current].append("")
        elif current in ("evidence", "depends") and column <= margin and parts[current][-1][-1:] not in ("", ","):
            current = "notes"
        parts[current].append(text if is_code else unescape(text))
        claim += [line] * (current == "claim")
    return claim, parts


def _leads(doc: Document, lines: list[Span]) -> list[str]:
    """What stands before each line, less the quote marks and hanging indent of the theorem as a whole."""
    starts = [max(doc.lines.around(line.start).start, line.start - 200) for line in lines]
    raw = [doc.visible[start : line.start].expandtabs(4) for start, line in zip(starts, lines, strict=True)]
    if not raw:
        return []
    raw[1:] = [lead if not lead.strip(" >-*+0123456789.)[]xX") else "" for lead in raw[1:]]  # not one mid-line
    depth = _QUOTE_MARKS.findall(raw[0])[0].count(">")
    leads = [re.sub(rf"^(?: *> ?){{0,{depth}}}", "", lead) for lead in raw]
    plain = (lead for lead, line in zip(leads[1:], lines[1:], strict=True) if not _DETAIL.match(doc.visible, *line))
    hang = min(len(leads[0]), *(len(lead) - len(lead.lstrip()) for lead in plain), len(raw[0]))
    return ["", *(lead[min(hang, len(lead) - len(lead.lstrip())) :] for lead in leads[1:])]


def theorem_at(doc: Document, selection: Span) -> Theorem | None:
    """The theorem at a cursor, or the one that a selection makes."""
    chosen = selection.trimmed(doc.visible)
    words = chosen.of(doc.visible)
    if len(words.split()) < 2 and (words.isascii() or len(words) < 6):
        line = doc.lines.around(selection.start)
        return next((theorem for theorem in doc.view(parse_theorems) if theorem.extent.touches(line)), None)
    touched = [t for t in doc.view(parse_theorems) if t.extent.start < chosen.end and chosen.start < t.extent.end]
    if not touched:
        return None
    first = touched[0]
    if len(touched) == 1 and (chosen.covers(first.claim) or not first.claim.touches(chosen) or not first.statement):
        return first
    inside = Span(max(chosen.start, first.claim.start), min(chosen.end, touched[-1].span.end))
    if len(touched) == 1:
        inside = Span(inside.start, min(inside.end, first.claim.end))
    crossed = any(block.kind != "paragraph" for block in doc.blocks_in(inside))
    if (
        crossed
        or any(theorem.form != "paragraph" for theorem in touched[1:])
        or _CARD_LINE.search(doc.visible, *inside)
    ):
        return None
    lines = _lines(doc, inside)
    if not lines:
        return None
    part = _read(doc, lines)
    # A part of a theorem rests on the same anchor, which stays behind for the rest.
    evidence, depends = part.evidence or first.evidence, part.depends or first.depends
    doubt = next((theorem.doubt for theorem in touched if theorem.doubt), "")
    part = replace(part, evidence=evidence, depends=depends, commit=part.commit or first.commit, doubt=doubt)
    return replace(part, evidence=part.dated_evidence)
