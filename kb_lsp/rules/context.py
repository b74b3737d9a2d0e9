"""What a rule or a feature is given: the library, the settings, and what background work has found out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum
from typing import NamedTuple

from kb_lsp.evidence.verdict import Cause, Verdict
from kb_lsp.library.library import Library
from kb_lsp.library.walks import Health
from kb_lsp.syntax.pins import Pin


class Stage(IntEnum):
    """How much of the library must have been read."""

    NAMES = 0
    INDEX = 1
    SUMMARIES = 2


class Likeness(NamedTuple):
    """Another fact, and the digests of the two texts that were found alike."""

    own: str
    path: str
    theirs: str


def _fault(verdicts: Mapping[Pin, Verdict], pin: Pin) -> Verdict | None:
    """The verdict, if a rule reports it."""
    verdict = verdicts.get(pin)
    return verdict if verdict and (verdict.is_stale or verdict.cause == Cause.BROKEN) else None


@dataclass
class Insights:
    """What background work has found out so far."""

    similar: dict[str, list[Likeness]] = field(default_factory=dict)  # by a fact's path
    rankings: dict[str, list[int]] = field(default_factory=dict)  # the facts nearest to a sentence
    verdicts: dict[Pin, Verdict] = field(default_factory=dict)
    stale: dict[str, str] = field(default_factory=dict)  # a reason, by a fact's path
    broken: set[str] = field(default_factory=set)  # the paths of facts with an anchor that leads nowhere
    anchored: dict[str, list[tuple[str, Verdict]]] = field(default_factory=dict)  # facts' paths, by a source file's
    _foundations: tuple[Health, Health] | None = None  # `library.health`, and what `foundations` made from it

    def take(self, verdicts: dict[Pin, Verdict], pins: Mapping[str, Sequence[Pin]]) -> set[str]:
        """Replaces all verdicts. `pins` has every live fact's. Returns the facts whose findings may have changed."""
        old, self.verdicts, self.stale, self.anchored = self.verdicts, {}, {}, {}
        self.broken = set()
        self.add(verdicts, pins)
        return {path for path, own in pins.items() if any(_fault(old, pin) != _fault(verdicts, pin) for pin in own)}

    def add(self, verdicts: dict[Pin, Verdict], pins: Mapping[str, Sequence[Pin]]) -> None:
        """Takes in the verdicts of some facts, and keeps those of the others."""
        self.verdicts.update(verdicts)
        self._foundations = None
        self.stale = {path: reason for path, reason in self.stale.items() if path not in pins}
        self.broken.difference_update(pins)
        self.anchored = {file: [each for each in here if each[0] not in pins] for file, here in self.anchored.items()}
        nowhere = Cause.NO_REPOSITORY.value
        for path, own in pins.items():
            for pin in own:
                if (verdict := self.verdicts.get(pin)) is None or verdict.cause == nowhere:
                    continue
                if verdict.is_stale:
                    self.stale.setdefault(path, verdict.reason)
                if verdict.cause == Cause.BROKEN:
                    self.broken.add(path)
                if verdict.line:
                    self.anchored.setdefault(verdict.path, []).append((path, verdict))

    def foundations(self, library: Library) -> Health:
        """The dependency graph's health, where a stale fact taints what rests on it as an invalidated one does."""
        if not self.stale:
            return library.health
        if self._foundations is None or self._foundations[0] is not library.health:

            def has_fallen(number: int) -> bool:
                return library.is_dead(number) or any(path in self.stale for path in library.files(number))

            self._foundations = (library.health, Health(library.dependencies, has_fallen))
        return self._foundations[1]


@dataclass
class Context:
    library: Library
    levels: Mapping[str, str] = field(default_factory=dict)  # the `[rules]` setting
    insights: Insights = field(default_factory=Insights)
    today: date = field(default_factory=date.today)

    @property
    def stage(self) -> Stage:
        return Stage(self.library.indexed + self.library.summarized)
