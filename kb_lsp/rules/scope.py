"""What a rule reads. `check` works out from this which of its earlier findings still hold."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from kb_lsp.rules.context import Context


class Overview:
    """The library as it is now, for tests that are asked about every file and so may not read one."""

    def __init__(self, context: Context, reworded: Sequence[str]) -> None:
        self.library, self.insights = context.library, context.insights
        self.reworded = reworded  # the live Statements that are new since the last check
        self.spike, self.cards = cache(self.library.spike), cache(self.library.cards)
        health, files = self.library.health, self.library.files
        # The facts that have one file, are in no cycle, and have nothing invalidated at or below them.
        self.sound = {number for number in self.library.numbers if health.is_sound(number) and len(files(number)) == 1}


class Scope(NamedTuple):
    """For a rule that reads more than its file, `may_fire` is a quick test of an unchanged file, by its path.

    It must be true whenever the rule could have gained a finding there. Without one, the file is always checked.
    """

    may_fire: Callable[[str, Overview], bool] = lambda path, now: True


def _never(path: str, now: Overview) -> bool:
    return False


THIS_FILE = None  # the findings follow from the file's path and text, though their fixes may look further
THE_DATE = Scope(_never)  # a finding may lapse as days pass, but none appears
CITED_FACTS = Scope(lambda path, now: not now.sound.issuperset(now.library.cited_by(path)))
OWN_GRAPH = Scope(lambda path, now: now.library.number_of(path) not in now.sound)
