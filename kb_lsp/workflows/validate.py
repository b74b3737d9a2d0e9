"""Validating an asserted fact, or reconfirming a validated one."""

import re
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple, TypedDict

from kb_lsp.syntax.anchors import find_anchors, says_something
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import add_section, append_items, append_to_section, like, scalar, set_field, set_value
from kb_lsp.syntax.fact import VALIDATED, Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import EVIDENCE, NOTES, escape, sections_named, unescape
from kb_lsp.syntax.text import Edit, Span, differences
from kb_lsp.workflows.plan import Change, Named, Plan, Refusal, change, check_commit, check_text

_FILLER = re.compile(r"\b(?:commits?|at|see|in|and|tests?)\b|[\W_]", re.IGNORECASE)


class Reconfirmation(NamedTuple):
    commit: str  # none, if the code as it is now is not committed
    moved: Mapping[Span, str]  # where anchors are now
    contents: Mapping[Span, str]  # in place of a commit, the hash of an anchor's file


class Validated(Named):
    confidence: str
    confirmed: str


def validate(
    fact: Fact, evidence: str, commit: str, today: date, again: Reconfirmation | None = None
) -> Plan[Validated]:
    """New evidence joins an asserted fact's. It replaces a validated fact's, which moves under Notes."""
    doc, name = fact.doc, fact_id(fact.doc.number or 0)
    check_text(evidence)
    check_commit(commit)
    if fact.is_dead:
        raise Refusal(f"{name} is invalidated, and stays so as history. Create a new fact instead.")
    was_validated, evidence = fact.confidence == VALIDATED, unescape(escape(evidence))
    is_backed = fact.anchors or (was_validated and says_something(fact.evidence))
    if not says_something(evidence) and not commit and (evidence or not is_backed):
        raise Refusal(f"{name} can't be validated without evidence: a commit, a file and line, or a test.")
    commit = commit or next((anchor.text for anchor in find_anchors(evidence) if anchor.kind == "commit"), "")
    if again:
        doc, commit, was_validated = _repin(doc, again, today), again.commit, True
    elif evidence and evidence not in fact.evidence.split("\n\n"):
        doc = _add_evidence(_retire_evidence(doc, today) if was_validated and fact.anchors else doc, evidence)
    elif commit and not evidence and was_validated and fact.anchors:
        doc = _repin(doc, Reconfirmation(commit, {}, {}), today)
    elif commit and not evidence and commit not in fact.evidence:
        doc = _add_evidence(doc, f"Commit {commit}")
    doc = set_commit(doc, commit, replace=was_validated) if commit else doc
    for key, value in (("confidence", VALIDATED), ("confirmed", str(today))):
        if doc.front.text(key) != value:
            doc = change(doc, [set_field(doc, key, value)]).after
    edits = differences(fact.doc.text, doc.text)
    result = Validated(id=name, path=doc.path, confidence=VALIDATED, confirmed=str(today))
    message = f"{'Reconfirmed' if was_validated else 'Validated'} {name}."
    return Plan(message, result, [Change(fact.doc, edits)] if edits else [])


def _add_evidence(doc: Document, evidence: str) -> Document:
    return change(doc, [append_to_section(doc, EVIDENCE, escape(evidence))]).after


def _repin(doc: Document, again: Reconfirmation, today: date) -> Document:
    """Sets Evidence to hold at `commit`, with the anchors that have `moved` respelled."""
    fact, (commit, moved, contents) = Fact(doc), again
    anchors = [anchor for anchor in fact.anchors if anchor.span.start >= doc.body.start or anchor.span in moved]
    commits = [anchor for anchor in anchors if anchor.kind == "commit"]
    words = fact.evidence
    for anchor in anchors:
        words = words.replace(anchor.span.of(doc.text), "")
    others = {anchor.text for anchor in commits} - {commit}
    is_bare = not others or (len(others) == 1 and not _FILLER.sub("", words))
    if commit and is_bare and not any(anchor.span in moved for anchor in commits):
        respelled = {anchor.span: commit for anchor in commits}
        for span, place in moved.items():
            respelled[span] = f"`{place}`" if " " in place and doc.text[span.start - 1] != "`" else place
        return change(doc, [Edit(span, text) for span, text in respelled.items() if span.of(doc.text) != text]).after
    # A sentence about the old commit may be false of the new one, so it is kept as it is, under Notes.
    kept = (anchor for anchor in anchors if anchor.kind != "commit" or anchor.span in moved)
    rest = [
        f"`{moved.get(span, span.of(doc.text))}`" + (f" at {contents[span]}" if span in contents else "")
        for span in (anchor.span for anchor in kept)
    ]
    return _add_evidence(_retire_evidence(doc, today), ", ".join([*[f"Commit {commit}"] * bool(commit), *rest]))


def pin_commit(fact: Fact, commit: str) -> Plan[Named]:
    doc, name = fact.doc, fact_id(fact.doc.number or 0)
    edits = differences(doc.text, set_commit(doc, commit, replace=False).text)
    return Plan(f"Pinned {name} to {commit}.", {"id": name, "path": doc.path}, [Change(doc, edits)] if edits else [])


class NothingYet(TypedDict):
    """The result when the fact is left for the user to fill in."""


def ask_for_evidence(fact: Fact) -> Plan[NothingYet]:
    """For a client that can't prompt: shows the place, and leaves the confidence as it is."""
    plan = Plan("Write the commit, `path:line` or test under Evidence, then validate the fact again.", NothingYet())
    doc = fact.doc
    if not sections_named(doc, EVIDENCE):
        plan.steps.append(step := change(doc, [add_section(doc, EVIDENCE, "")]))
        doc = step.after
    plan.show = (doc.path, sections_named(doc, EVIDENCE)[0].heading.end)
    return plan


def _retire_evidence(doc: Document, today: date) -> Document:
    fact = Fact(doc)
    spans = [section.body.trimmed(doc.text) for section in sections_named(doc, EVIDENCE)]
    spans = [span for span in spans if span.end > span.start]
    commits = [node for node in fact.refs("commit") if node.text not in fact.evidence]
    old = [*(span.of(doc.text) for span in spans), *(f"Commit {node.text}" for node in commits)]
    cuts = [Span(len(doc.text[: span.start].rstrip()), span.end) for span in spans]
    doc = change(doc, [Edit(span, "") for span in (*cuts, *(node.span for node in fact.refs("commit")))]).after
    note = "\n\n".join([f"Evidence until {today}:", *old]).replace("\r\n", "\n").replace("\r", "\n")
    return change(doc, [append_to_section(doc, NOTES, note)]).after


def set_commit(doc: Document, commit: str, *, replace: bool) -> Document:
    """Makes it the last commit in `refs`, which is the one that anchors are measured from."""
    fact, refs = Fact(doc), doc.front.fields.get("refs")
    pairs = [pair for pair in fact.ref_pairs if pair.name == "commit" and pair.value.is_empty]
    if commit in fact.ref_texts("commit")[-1:]:
        return doc
    nodes = fact.refs("commit")
    if nodes and replace:
        edits = [Edit(nodes[-1].span, like(nodes[-1], commit) if nodes[-1].style else scalar(commit))]
    elif nodes and refs and refs.value.kind == "map":  # a plain map can't repeat the key
        is_bare = any(pair.value is nodes[-1] for pair in fact.ref_pairs)
        if not is_bare:
            raise Refusal(f"`refs` in {doc.name} has a shape that can't be edited safely. Add the commit by hand.")
        edits = [Edit(nodes[-1].span, f"[{nodes[-1].span.of(doc.text)}, {scalar(commit)}]")]
    elif pairs:
        edits = [set_value(doc, pairs[0], scalar(commit))]
    elif refs and refs.value.is_empty and refs.value.span.end > refs.value.span.start:
        end = doc.lines.around(refs.value.span.end).end
        cut = Span(doc.text.index(":", refs.key.span.end) + 1, refs.value.span.end)
        edits = [Edit(cut, ""), Edit(Span(end, end), f"{doc.newline}  - commit: {scalar(commit)}")]
    else:
        edits = append_items(doc, "refs", [f"commit: {scalar(commit)}"])
    after = change(doc, edits).after
    if commit not in Fact(after).ref_texts("commit"):
        raise Refusal(f"`refs` in {doc.name} is not a list or a map. Mend it first.")
    return after
