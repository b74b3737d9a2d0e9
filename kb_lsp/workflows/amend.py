"""Amending a fact: the protocol's "update it rather than creating a new one"."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import append_to_section
from kb_lsp.syntax.fact import VALIDATED, Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import NOTES, STATEMENT, escape, unescape
from kb_lsp.workflows.create import Draft, as_fact, check_dependencies, dead_notes
from kb_lsp.workflows.invalidate import to_review
from kb_lsp.workflows.merge import absorb
from kb_lsp.workflows.parts import add_dependencies, add_evidence, retag, retire
from kb_lsp.workflows.plan import Change, Named, Plan, Refusal, change, changes, check_text
from kb_lsp.workflows.rename import retitle, with_title
from kb_lsp.workflows.transaction import Transaction
from kb_lsp.workflows.validate import lower_to_asserted, mark_validated, retire_evidence

_RETIRED = "Its old evidence is now under Notes, and is no longer watched."


class Amended(Named):
    confidence: str | None
    dependents: list[str]


@dataclass(frozen=True)
class Amendment:
    title: str | None = None
    statement: str | None = None
    same_claim: bool = False
    words: str = ""  # evidence that has no anchor
    confirm: Callable[[Fact], Plan[object]] | None = None  # validates the fact on anchors, old or new
    tags: tuple[str, ...] = ()
    untag: tuple[str, ...] = ()
    depends_on: tuple[int, ...] = ()


def check_live(fact: Fact) -> None:
    if fact.is_dead:
        way = "Replace it with a new fact" if fact.replaced_by is None else f"Amend {fact_id(fact.replaced_by)}"
        raise Refusal(f"{fact_id(fact.doc.number or 0)} is invalidated, and stays so as history. {way} instead.")


def is_reworded(fact: Fact, statement: str | None) -> bool:
    return statement is not None and statement.split() != fact.statement.split()


def amend(library: Library, fact: Fact, wanted: Amendment, today: date) -> Plan[Amended]:
    """It never raises a fact's confidence, and lowers it if a new Statement comes with nothing that backs it."""
    number, name = fact.doc.number or 0, fact_id(fact.doc.number or 0)
    check_live(fact)
    check_text(wanted.words, *wanted.tags)
    check_dependencies(library, [each for each in wanted.depends_on if each not in fact.depends_on], number)
    notes = dead_notes(library, wanted.depends_on)
    notes += [f"It has no tag `{tag}`." for tag in wanted.untag if tag not in fact.tags]
    doc = _restate(fact, wanted.statement, today)
    doc = add_dependencies(retag(add_evidence(doc, wanted.words), wanted.tags, wanted.untag), wanted.depends_on)
    if wanted.confirm:
        confirming = wanted.confirm(Fact(doc))
        doc = next((step.after for step in confirming.steps if isinstance(step, Change)), doc)
        notes += confirming.notes
        if fact.evidence not in Fact(doc).evidence and fact.evidence in doc.text:
            notes.append(_RETIRED)
    is_new_claim = is_reworded(fact, wanted.statement) and not wanted.same_claim
    if wanted.confirm and fact.confidence != VALIDATED:
        doc = change(doc, lower_to_asserted(doc)).after
        notes.append("It stays asserted until you validate it.")
    elif is_new_claim and fact.confidence == VALIDATED and not wanted.confirm:
        doc = change(doc, lower_to_asserted(doc)).after
        notes.append("It is now asserted, since no anchor was found for its new Statement.")
    dependents = library.dependents(number)
    notes += to_review(dependents) if is_new_claim else []
    with Transaction(library) as transaction:
        transaction.notes += notes
        transaction.add(*changes(fact.doc, doc))
        path = doc.path if wanted.title is None else transaction.take(retitle(library, Fact(doc), wanted.title))["path"]
        confidence = Fact(doc).confidence or None
        result = Amended(id=name, path=path, confidence=confidence, dependents=list(map(fact_id, dependents)))
        plan = transaction.plan(f"Amended {name}.", result)
    plan.message = plan.message if plan.steps else f"{name} says this already."
    return plan


def amend_from(library: Library, fact: Fact, draft: Draft, today: date) -> Plan[Named]:
    """Gives a fact all that a new one would have held. Its file is left for the caller to rename."""
    number, doc = fact.doc.number or 0, _restate(fact, draft.statement, today)
    check_live(fact)
    check_dependencies(library, draft.depends_on, number)
    if draft.validated and draft.evidence != fact.evidence:
        doc = retire_evidence(doc, today)
    doc, notes = absorb(add_dependencies(with_title(doc, draft.title), draft.depends_on), as_fact(draft))
    if draft.notes and escape(draft.notes) not in doc.text:
        doc = change(doc, [append_to_section(doc, NOTES, escape(draft.notes))]).after
    if draft.validated:
        doc = mark_validated(doc, today)
    elif is_reworded(fact, draft.statement):
        doc = change(doc, lower_to_asserted(doc)).after
    notes += to_review(library.dependents(number))
    message = f"Amended {fact_id(number)}, which is {Fact(doc).confidence}."
    return Plan(message, Named(id=fact_id(number), path=doc.path), changes(fact.doc, doc), notes)


def _restate(fact: Fact, statement: str | None, today: date) -> Document:
    if statement is None or not is_reworded(fact, statement):
        return fact.doc
    check_text(statement)
    if not statement.strip():
        raise Refusal("The Statement is empty.")
    doc = retire(fact.doc, STATEMENT, f"Statement until {today}:")
    doc = change(doc, [append_to_section(doc, STATEMENT, escape(statement))]).after
    if (Fact(doc).statement, Fact(doc).evidence) != (unescape(escape(statement)), fact.evidence):
        raise Refusal(f"{doc.name} has a code fence or comment that is never closed. Close it first.")
    return doc
