"""Where a library's anchors are looked for, and the workflows' use of git."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from kb_lsp.evidence import pinning
from kb_lsp.evidence.repos import repos_in, with_remembered
from kb_lsp.evidence.verdict import DELETED
from kb_lsp.library.library import Library
from kb_lsp.storage.disk import read_bytes
from kb_lsp.storage.settings import resolve
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.encoding import decode_source
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.pins import Pin, pins_of
from kb_lsp.syntax.text import Span
from kb_lsp.workflows.plan import Plan, Refusal, the_fact
from kb_lsp.workflows.validate import Reconfirmation, Validated, validate
from kb_lsp.workspace.buffer import plain
from kb_lsp.workspace.store import Store


def live_pins(library: Library, facts: Iterable[str] | None = None) -> dict[str, tuple[Pin, ...]]:
    """The anchors of the live facts at these paths, or of all."""
    if facts is None:
        library.finish_summaries()
        facts = (path for files in library.files_by_number.values() for path in files)
    summaries = ((path, library.summary(path)) for path in facts)
    return {path: summary.pins for path, summary in summaries if summary.pins and not summary.dead}


def _card_repos(library: Library, cards: Iterable[str]) -> list[str]:
    named = (library.summary(path).repo for path in cards)
    return [resolve(name) for name in dict.fromkeys(named) if name and "\0" not in name]


def known_repos(store: Store, folders: Sequence[str]) -> list[str]:
    """In order of preference: those at hand, those in the settings, the cards', and those seen before."""
    store.library.finish_index()  # this recalls cards from the cache, which is quicker than parsing them
    named = [*map(resolve, store.settings.repos), *_card_repos(store.library, store.library.paths(Kind.CARD))]
    return with_remembered(repos_in([*folders, *named]))


class Anchoring:
    """Takes what it needs from the store when it is made, so that its methods can run in a thread."""

    def __init__(self, store: Store, folders: Sequence[str], cards: Iterable[str] = ()) -> None:
        paths = [path for card in cards for path in store.library.cards(card)]
        self.near = repos_in([*_card_repos(store.library, paths), *folders])
        self.tops = list(dict.fromkeys([*self.near, *known_repos(store, folders)]))
        buffers = store.buffers.values()
        self._open = {buffer.path: buffer.text for buffer in buffers if buffer.doc.kind is Kind.OTHER}

    def _unsaved(self) -> set[str]:
        def differs(path: str, text: str) -> bool:
            try:
                return plain(decode_source(read_bytes(path)[0])) != plain(text)
            except OSError:
                return True

        return {path for path, text in self._open.items() if os.path.isabs(path) and differs(path, text)}

    def pin(self, evidence: str) -> pinning.Pinned:
        """The commit for new evidence. If no repository is known, there is none, and no note about that."""
        return pinning.pin(evidence, self.near, self.tops, self._unsaved()) if self.tops else pinning.Pinned()

    def for_validation(self, fact: Fact, evidence: str, commit: str) -> "Validation":
        anchors = fact.doc.view(pins_of)
        if commit or (not evidence and not anchors) or fact.is_dead:
            return Validation(fact, evidence, commit)
        if evidence:
            return Validation(fact, evidence, *self.pin(evidence)[:2])
        if not any(pin.commit for _, pin in anchors) and any(pin.kind == "place" for _, pin in anchors):
            return Validation(fact, "", *self.pin(fact.evidence)[:2])
        return self._reconfirmation(fact)

    def _reconfirmation(self, fact: Fact) -> "Validation":
        anchors = fact.doc.view(pins_of)
        pinned = pinning.repin([pin for _, pin in anchors], self.tops, self._unsaved())
        moved: dict[Span, str] = {}
        for (anchor, pin), verdict in zip(anchors, pinned.verdicts, strict=True):
            if verdict.verdict == DELETED:
                raise Refusal(f"{verdict.reason}. Give new evidence, or invalidate the fact.")
            if verdict.places:
                moved[anchor.span] = verdict.places[1:-1]
            elif verdict.line and pin.kind == "place":
                now = pin._replace(text=verdict.file, first=verdict.line, last=pin.last and (verdict.last or 0))
                moved[anchor.span] = now.label
        is_stale = any(verdict.is_stale for verdict in pinned.verdicts)
        if is_stale and len({verdict.repo for verdict in pinned.verdicts} - {""}) > 1:
            raise Refusal("The anchors are in several repositories. Give new evidence, with a commit for each.")
        # A commit alone anchors its own lines, so HEAD can't simply take its place.
        if not is_stale and (not pinned.commit or anchors[0][1].kind == "commit"):
            return Validation(fact, "", "", "" if pinned.commit else pinned.note)
        ids, pairs = dict(pinned.contents), zip(anchors, pinned.verdicts, strict=True)
        contents = {a.span: ids[v.file] for (a, pin), v in pairs if pin.kind == "place" and v.file in ids}
        note = pinned.note + " Its content is, so commit it as it stands." * bool(contents)
        return Validation(fact, "", "", note, Reconfirmation(pinned.commit, moved, contents))


class Validation:
    """What git had to say, ready to be planned."""

    def __init__(
        self, fact: Fact, evidence: str, commit: str, note: str = "", again: Reconfirmation | None = None
    ) -> None:
        self._doc, self._note = fact.doc, note
        self._evidence, self._commit, self._again = evidence, commit, again

    def plan(self, library: Library) -> Plan[Validated]:
        fact = the_fact(library, number := self._doc.number or 0, self._doc.path)
        if self._again and fact.doc.text != self._doc.text:
            raise Refusal(f"{fact.doc.name} changed meanwhile. Run it again.")
        plan = validate(fact, self._evidence, self._commit, date.today(), self._again)
        taint = library.health.taint(number)
        rests = taint and f"It still rests on {fact_id(taint.source)}, which is invalidated: see its Depends on."
        return replace(plan, notes=[*plan.notes, *filter(None, [self._note, rests])])
