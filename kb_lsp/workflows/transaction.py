"""Composes plans into one, so that a workflow can be built from others."""

from dataclasses import replace
from typing import Self, TypeVar

from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.text import differences
from kb_lsp.workflows.plan import Change, Create, Move, Plan, Remove, Step

Result = TypeVar("Result")


class Transaction:
    """While it is open, the library shows the steps added so far as if they were written.

    So the next plan sees their text, and takes the next free ID. Nothing is written, and leaving the `with` block
    puts the library back. Don't await inside it: other requests would see the overlay.
    """

    def __init__(self, library: Library) -> None:
        self.notes: list[str] = []
        self._library = library
        self._show: tuple[str, int] | None = None
        self._buffers = dict(library.buffers)
        self._before: dict[str, Document | None] = {}  # each overlaid path, as it was
        self._creates: dict[str, Create] = {}
        self._changes: dict[str, Change] = {}  # by the path on disk, the last one changed last
        self._origins: dict[str, str] = {}  # a moved file's path on disk, by its new path
        self._removes: list[Remove] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._library.buffers = self._buffers
        for path, doc in self._before.items():
            self._library.replace(path, doc)

    def take(self, plan: Plan[Result]) -> Result:
        """Adds a plan's steps and notes, and returns its result."""
        self.add(*plan.steps)
        self.notes += plan.notes
        self._show = plan.show or self._show
        return plan.result

    def add(self, *steps: Step) -> None:
        for step in steps:
            if isinstance(step, Create):
                self._creates[step.path] = step
                kind = self._library.layout.kind_of(step.path)
                self._overlay(step.path, Document(step.path, step.text, kind, step.encoding))
            elif isinstance(step, Change):
                self._change(step)
            elif isinstance(step, Move):
                self._move(step)
            else:
                self._remove(step.path)

    def plan(self, message: str, result: Result) -> Plan[Result]:
        """One step for each file. New files come first and removals last, so an interruption loses no text."""
        changes = [step for step in self._changes.values() if step.after.text != step.doc.text]
        moves = [Move(origin, to) for to, origin in self._origins.items() if origin != to]
        steps: list[Step] = [*self._creates.values(), *changes, *moves, *self._removes]
        return Plan(message, result, steps, self.notes, self._show)

    def _change(self, step: Change) -> None:
        if step.doc.text != self._library.document(step.path).text:
            raise ValueError(f"{step.doc.name} was changed from a text that an earlier step has replaced")
        origin = self._origins.get(step.path, step.path)
        if step.path in self._creates:
            self._creates[step.path] = replace(self._creates[step.path], text=step.after.text)
        elif first := self._before.get(origin):
            self._changes.pop(origin, None)
            self._changes[origin] = Change(first, differences(first.text, step.after.text))
        else:
            self._changes[origin] = step
        self._overlay(step.path, step.after)

    def _move(self, step: Move) -> None:
        doc = self._library.document(step.path)
        if created := self._creates.pop(step.path, None):
            self._creates[step.to] = replace(created, path=step.to)
        else:
            self._origins[step.to] = self._origins.pop(step.path, step.path)
        self._overlay(step.path, None)
        self._overlay(step.to, Document(step.to, doc.text, doc.kind, doc.encoding))

    def _remove(self, path: str) -> None:
        origin = self._origins.pop(path, path)
        self._overlay(path, None)
        self._changes.pop(origin, None)
        if not self._creates.pop(path, None) and (doc := self._before[origin]):
            self._removes.append(Remove(doc))

    def _overlay(self, path: str, doc: Document | None) -> None:
        library = self._library
        if path not in self._before:
            self._before[path] = library.document(path) if path in library or path in library.buffers else None
        library.buffers.pop(path, None)
        if doc:
            library.buffers[path] = doc
        library.replace(path, doc)
