"""A fact as Markdown, for hovers and completion."""

import re
from collections.abc import Iterator

from kb_lsp.library.library import Library
from kb_lsp.library.walks import reach
from kb_lsp.rules.context import Context
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import one_line, printable

_MAX_SECTION = 2000
_MAX_LISTED = 10
_ACTIVE = re.compile(r"(?<![`\\])(`[^`\n<\]]+`)(?!`)|\\(?=\\*[<\]])|<|(?<=\])[(:]|(?<=command):|^ *(?:```|~~~)", re.M)
_INLINE = re.compile(r"[\\*_`\[\]<~]")


def inert(markdown: str) -> str:
    """A library's Markdown without what could act: HTML, links, images and fences that never close."""
    text = printable(markdown[:_MAX_SECTION]) + "…" * (len(markdown) > _MAX_SECTION)
    return _ACTIVE.sub(lambda match: match[1] or "\\" + match[0].lstrip(), text)


def literal(text: str) -> str:
    """One line that Markdown shows as it is."""
    return _INLINE.sub(r"\\\g<0>", one_line(text, 200))


def describe(path: str, context: Context) -> str:
    """From the summary, so that most hovers read no file."""
    library = context.library
    fact, number = library.summary(path), library.number_of(path)
    parts = [f"**{fact_id(number)}: {literal(fact.title)}**"]
    if fact.dead:
        when, why = map(Fact(library.document(path)).invalidation_text, ("date", "reason"))
        parts.insert(0, f"**Invalidated{' on ' + literal(when) if when else ''}:** {inert(why) or 'no reason given.'}")
    if fact.broken:
        parts.append(f"⚠ {literal(library.document(path).unreadable) or 'Its front matter can not be read.'}")
    parts.append(" · ".join(filter(None, [fact.confidence, literal(fact.dates)])))
    parts += [] if fact.dead else [f"⚠ {warning}" for warning in _warnings(path, number, context)]
    parts.append(inert(fact.statement))
    if fact.evidence:
        gap = " " if fact.evidence[0].isalnum() or fact.evidence[0] == "`" else "\n\n"
        parts.append(f"**Evidence:**{gap}{inert(fact.evidence)}")
    if fact.depends_on:
        lines = [f"- {_named(library, other)}" for other in fact.depends_on[:_MAX_LISTED]]
        parts.append("\n".join(["**Depends on:**", *lines, *["- …"] * (len(fact.depends_on) > _MAX_LISTED)]))
    tags = f"Tags: {literal(', '.join(fact.tags))}" if fact.tags else ""
    parts.append(" · ".join(filter(None, [tags, cited(library, number) if library.indexed else ""])))
    return "\n\n".join(filter(None, parts))


def _warnings(path: str, number: int, context: Context) -> Iterator[str]:
    library, stale = context.library, context.insights.stale
    if path in stale:
        yield f"**Stale:** {literal(stale[path])}."
    if (taint := library.health.taint(number)) and taint.distance:
        yield f"It rests on {fact_id(taint.source)}, which is invalidated."
    below = reach(number, library.dependencies) if stale else {}
    if shaky := [fact_id(other) for other in below if any(path in stale for path in library.files(other))]:
        yield f"It rests on stale evidence, in {', '.join(shaky[:_MAX_LISTED])}."


def _named(library: Library, number: int) -> str:
    summary = library.fact(number)
    if summary is None:
        return f"{fact_id(number)} (not in the library)"
    return f"{fact_id(number)} {literal(summary.title)}" + " (invalidated)" * summary.dead


def cited(library: Library, number: int) -> str:
    kinds = [library.kind_of(path) for path in library.citing(number)]
    counts = [count(kinds.count(kind), kind) for kind in Kind if kind in kinds]
    return f"Cited by {', '.join(counts)}" if counts else "Not cited yet"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
