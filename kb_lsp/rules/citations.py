"""Citations that lead nowhere, are mistyped, or cite a fact that has fallen."""

import os
import re
from collections.abc import Iterator

from kb_lsp.library.library import Library
from kb_lsp.rules.context import Context
from kb_lsp.rules.rule import LIBRARY_FILES, Finding, Fix, Invocation, Related, Severity, code, rule
from kb_lsp.rules.scope import CITED_FACTS
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.editing import remove_citation
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import Mention, fact_id, slug_in_name
from kb_lsp.syntax.text import Edit, fold, one_line

_MAX_GUESSES = 3


@rule(Severity.ERROR, CITED_FACTS, LIBRARY_FILES)
def unknown_fact(doc: Document, context: Context) -> Iterator[Finding]:
    """A fact, spike or card cites an ID that no file in the library has.

    IDs in fenced code and HTML comments are not citations.

    ```markdown
    The refresh runs first.
    → FACT-099
    ```

    Fix: change it to the ID that was likely meant, or create the fact.
    """
    library = context.library
    for mention in doc.citations:
        if mention.well_formed and not library.files(mention.number):
            message = f"There is no {fact_id(mention.number)} in the library. Correct the ID, or create the fact."
            yield Finding(mention.span, message, _unknown_fixes(doc, mention, library))


def _unknown_fixes(doc: Document, mention: Mention, library: Library) -> Iterator[Fix]:
    for number in _likely(doc, mention, library):
        title = one_line(library.summary(library.files(number)[0]).title, 60)
        yield Fix(f"Change to {fact_id(number)}: {title}", [Edit(mention.span, fact_id(number))])
    argument: dict[str, object] = {"id": fact_id(mention.number), "path": doc.path}
    yield Fix("Create fact", command=Invocation("kb.createFact", argument))


def _likely(doc: Document, mention: Mention, library: Library) -> list[int]:
    """The fact with this slug; else IDs one slip away, first those whose title fits the text around."""
    if slug := mention.slug(doc.text):
        wanted = slug.of(doc.text)
        named = (n for n, files in library.files_by_number.items() if files[0].endswith(f"-{wanted}.md"))
        if found := [n for n in named if slug_in_name(library.document(library.files(n)[0]).name) == wanted]:
            return found[:_MAX_GUESSES]
    digits = f"{mention.number:03d}"
    cuts = [(digits[:at], digits[at:]) for at in range(len(digits))]
    slips = [head + tail[1::-1] + tail[2:] for head, tail in cuts] + [head + tail[1:] for head, tail in cuts]
    slips += [head + digit + tail[1:] for head, tail in reversed(cuts) for digit in "0123456789"]
    around = _words(doc.text[max(0, mention.span.start - 200) : mention.span.end + 60])
    near = {n: summary for n in map(int, slips) if n != doc.number and (summary := library.fact(n))}
    return sorted(near, key=lambda n: (near[n].dead, -len(around & _words(near[n].title))))[:_MAX_GUESSES]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", fold(text)))


@rule(Severity.WARNING, CITED_FACTS, LIBRARY_FILES)
def malformed_reference(doc: Document, context: Context) -> Iterator[Finding]:
    """An ID is mistyped, so a search for the real one misses it. It still hovers, and counts as a citation.

    ```markdown
    See FACT-7, fact-007, FACT_007 and FACT–007.
    ```

    Fix: spell it `FACT-007`. Fix-all does so in prose, if that fact exists.
    """
    for mention in doc.citations:
        if mention.well_formed and mention.span.of(doc.text) == fact_id(mention.number):
            continue
        files, name, written = context.library.files(mention.number), fact_id(mention.number), mention.span.of(doc.text)
        if mention.well_formed and not files:
            continue
        is_as_filed = any(os.path.basename(path).startswith(written) for path in files)
        if is_as_filed and (mention.well_formed or mention.slug(doc.text)):  # if anything, the file's name is at fault
            continue
        missing = "" if files else f" There is no {name} in the library, though."
        fix = Fix(
            f"Change to {name}", [Edit(mention.span, name)], safe=bool(files) and not _may_be_a_name(doc, mention)
        )
        yield Finding(mention.span, f"Write {code(written)} as {name}, or searches will miss it.{missing}", [fix])


def _may_be_a_name(doc: Document, mention: Mention) -> bool:
    """Of a table, say, or a branch: it is in code, or more words are joined to it."""
    start = doc.lines.around(mention.span.start).start
    in_code = doc.text.count("`", max(start, mention.span.start - 300), mention.span.start) % 2
    return bool(in_code or doc.text.startswith(("    ", "\t"), start) or mention.slug(doc.text))


@rule(Severity.WARNING, CITED_FACTS, (*LIBRARY_FILES, Kind.OTHER))
def invalidated_reference(doc: Document, context: Context) -> Iterator[Finding]:
    """A citation of an invalidated fact. Editors strike it through.

    In spikes and in invalidated facts, which are history, it is only a hint. It is not reported on
    a Cascade line or under Depends on. This is the only rule for files outside the library.

    ```yaml
    facts:
      - FACT-006
    ```

    Fix: remove it from a card's `facts:`.
    """
    library = context.library
    dead = [m for m in doc.citations if m.number != doc.number and library.is_dead(m.number)]
    is_history = doc.kind is Kind.SPIKE
    if dead and doc.kind is Kind.FACT:
        fact = Fact(doc)
        cascade = fact.invalidation.get("cascade")
        exempt = {*fact.dependencies, *(doc.citations_in(cascade.value) if cascade else ())}
        dead = [mention for mention in dead if mention not in exempt]
        is_history = fact.is_dead
    for mention in dead:
        if mention.well_formed or doc.kind is not Kind.OTHER:
            name = fact_id(mention.number)
            advice = "Hover over it to see why." if is_history else "Check what relies on it here, then drop it."
            yield Finding(
                mention.span,
                f"{name} is invalidated. {advice}",
                _unlist(doc, mention),
                [Related(library.files(mention.number)[0], f"{name} says why")],
                struck=True,
                at_most=Severity.HINT if is_history else Severity.ERROR,
            )


def _unlist(doc: Document, mention: Mention) -> Iterator[Fix]:
    for node in doc.front.scalars("facts") if doc.kind is Kind.CARD else ():
        if node.span.covers(mention.span):
            item = node.span if len(doc.citations_in(node.span)) == 1 else mention.span
            yield Fix(f"Remove {fact_id(mention.number)} from the card", [remove_citation(doc, item)])
