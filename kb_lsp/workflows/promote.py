"""Promoting a spike's theorem to a fact."""

import re
from datetime import date

from kb_lsp.library.library import Library
from kb_lsp.syntax.anchors import find_anchors
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.fingerprints import Pinning
from kb_lsp.syntax.ids import fact_id, find_mentions
from kb_lsp.syntax.patterns import lazy
from kb_lsp.syntax.spike import LABEL_USE, Theorem, parse_theorems, spike_card, theorem_at
from kb_lsp.syntax.text import Span, insert
from kb_lsp.workflows.cards import cite_existing, list_on_cards
from kb_lsp.workflows.create import Draft, find_written, plan_fact
from kb_lsp.workflows.extract import cite_instead
from kb_lsp.workflows.naming import default_title
from kb_lsp.workflows.plan import Named, Plan, Refusal, change, check_editable, the_number

_FILLER = lazy(r"\b(?:and|none|nothing)\b|[\W_]", re.IGNORECASE)


def find_theorem(doc: Document, selection: Span, expected: str | None = None) -> Theorem:
    """The theorem at `selection`. If typing has moved the `expected` text since, it is followed."""
    if doc.kind is not Kind.SPIKE:
        raise Refusal(f"{doc.name} is not a spike. Theorems are promoted from the library's spikes folder.")
    check_editable(doc)
    theorem = theorem_at(doc, selection)
    if expected is None or (theorem and theorem.span.of(doc.text) == expected):
        if theorem is None:
            raise Refusal("There is no theorem here. Point at one paragraph, or select the claim.")
        return _undoubted(theorem)
    if doc.text.count(expected) == 1:
        start = doc.text.index(expected)
        theorem = theorem_at(doc, Span(start, start + len(expected)))
        if theorem and theorem.span.of(doc.text) == expected:
            return _undoubted(theorem)
    raise Refusal("The theorem changed meanwhile. Run the action again.")


def _undoubted(theorem: Theorem) -> Theorem:
    if theorem.doubt and theorem.statement:
        raise Refusal(f"This record is marked as {theorem.doubt}, so it is no fact. Once it holds, remove the mark.")
    return theorem


def theorem_title(theorem: Theorem) -> str:
    return theorem.title or default_title(theorem.statement)


def draft_from(library: Library, doc: Document, theorem: Theorem, title: str) -> tuple[Draft, list[str]]:
    """The fact to be, and what the user should know about it."""
    depends_on, open_ends = _dependencies(library, doc, theorem)
    # Whatever the dependency line says beyond the IDs is kept in words.
    said = f"Depends on, as written in the spike: {theorem.depends}" if open_ends or _has_words(theorem) else ""
    card = spike_card(doc)
    evidence = theorem.dated_evidence
    commits = [anchor.text for anchor in find_anchors(evidence) if anchor.kind == "commit"]
    draft = Draft(
        title=title.strip() or theorem_title(theorem),
        statement=theorem.statement,
        evidence=evidence,
        validated=theorem.anchored,
        depends_on=depends_on,
        notes="\n\n".join(filter(None, (theorem.notes, said))),
        spikes=(library.layout.ref_to(doc.path),),
        cards=(card,) if card else (),
        commits=tuple(dict.fromkeys(commits)),
    )
    notes = [f"{name} is not a fact yet, so it is named under Notes, not under Depends on." for name in open_ends]
    notes += [
        f"It rests on {fact_id(number)}, which is invalidated." for number in depends_on if library.is_dead(number)
    ]
    notes += [f"The theorem also cites {fact_id(theorem.fact)}."] if theorem.fact is not None else []
    return draft, notes


def _dependencies(library: Library, doc: Document, theorem: Theorem) -> tuple[tuple[int, ...], list[str]]:
    promoted = {other.label: other.fact for other in doc.view(parse_theorems) if other.label}
    named: list[tuple[int, str, int | None]] = [
        (mention.span.start, fact_id(mention.number), mention.number) for mention in find_mentions(theorem.depends)
    ]
    named += [(label.start(), label[0], promoted.get(label[0])) for label in LABEL_USE.finditer(theorem.depends)]
    known = {name: number for _, name, number in sorted(named) if number is not None and library.files(number)}
    return tuple(dict.fromkeys(known.values())), list(dict.fromkeys(n for _, n, _ in named if n not in known))


def _has_words(theorem: Theorem) -> bool:
    rest = LABEL_USE.sub("", re.sub(r"FACT-[0-9]+[\w-]*", "", theorem.depends))
    return bool(_FILLER.sub("", rest))


def cite_beside(library: Library, doc: Document, theorem: Theorem, number: int, path: str) -> Plan[Named]:
    """Cites an existing fact under the theorem. Its words stay, since no fact holds them."""
    start = doc.lines.around(theorem.span.end).start
    lead = re.match(r"[ \t>]*", doc.text[start : theorem.span.end])
    edit = insert(theorem.span.end, f"{doc.newline}{lead[0] if lead else ''}{doc.arrow} {fact_id(number)}")
    plan = cite_existing(library, number, path, (spike_card(doc),))
    plan.steps.append(change(doc, [edit]))
    return plan


def promote(
    library: Library, doc: Document, theorem: Theorem, title: str, today: date, pinning: Pinning | None = None
) -> Plan[Named]:
    if not theorem.statement:
        if theorem.fact is None or not library.files(theorem.fact):
            raise Refusal("There is no claim here to promote.")
        name = fact_id(theorem.fact)
        return Plan(f"This is already {name}.", {"id": name, "path": library.files(theorem.fact)[0]})
    draft, notes = draft_from(library, doc, _undoubted(theorem), title)
    draft = draft.pinned(pinning) if pinning else draft
    written = find_written(library, draft, library.facts_saying(draft.statement))
    plan = plan_fact(library, draft, today, written)
    number, path = the_number(plan.result["id"]), plan.result["path"]
    plan.notes += notes
    list_on_cards(library, plan, draft.cards, {number: path})
    plan.steps.append(change(doc, [cite_instead(doc, theorem.span, number)]))
    return plan
