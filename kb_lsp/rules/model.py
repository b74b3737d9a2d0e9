"""What a rule is, what it is given, and what it returns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum, StrEnum
from typing import NamedTuple

from kb_lsp.evidence.verdict import Verdict
from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.pins import Pin
from kb_lsp.syntax.text import Edit, Span, one_line
from kb_lsp.workflows.plan import Plan


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"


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


@dataclass
class Insights:
    """What background work has found out so far."""

    similar: dict[str, list[Likeness]] = field(default_factory=dict)  # by a fact's path
    rankings: dict[str, list[int]] = field(default_factory=dict)  # the facts nearest to a sentence
    verdicts: dict[Pin, Verdict] = field(default_factory=dict)
    stale: dict[str, str] = field(default_factory=dict)  # a reason, by a fact's path
    anchored: dict[str, list[tuple[str, Verdict]]] = field(default_factory=dict)  # facts' paths, by a source file's

    def take(self, verdicts: dict[Pin, Verdict], pins: Mapping[str, Sequence[Pin]]) -> set[str]:
        """Returns the facts whose verdicts have changed."""
        old, self.verdicts, self.stale, self.anchored = self.verdicts, verdicts, {}, {}
        for path, verdict in ((path, verdicts[pin]) for path, own in pins.items() for pin in own if pin in verdicts):
            if verdict.is_stale:
                self.stale.setdefault(path, verdict.reason)
            if verdict.line:
                self.anchored.setdefault(verdict.path, []).append((path, verdict))
        return {path for path, own in pins.items() if any(old.get(pin) != verdicts.get(pin) for pin in own)}


@dataclass
class Context:
    library: Library
    levels: Mapping[str, str] = field(default_factory=dict)  # the `[rules]` setting
    insights: Insights = field(default_factory=Insights)
    today: date = field(default_factory=date.today)

    @property
    def stage(self) -> Stage:
        return Stage(self.library.indexed + self.library.summarized)


class Command(NamedTuple):
    name: str
    argument: dict[str, object]


class Fix(NamedTuple):
    """Edits to the file itself, a plan that reaches further, or a workflow that has questions to ask."""

    title: str
    edits: Sequence[Edit] = ()
    safe: bool = False  # it keeps the meaning, so it may be applied unseen
    plan: Callable[[], Plan] | None = None
    command: Command | None = None


class Related(NamedTuple):
    path: str
    message: str
    line: int = 0


@dataclass(slots=True)
class Finding:
    span: Span
    message: str
    fixes: Iterable[Fix] = ()  # often a generator: a fix costs nothing until it is asked for
    related: Sequence[Related] = ()
    struck: bool = False
    at_most: Severity = Severity.ERROR
    code: str = ""
    severity: Severity = Severity.ERROR


Check = Callable[[Document, Context], Iterator[Finding]]

FACTS = (Kind.FACT,)
LIBRARY_FILES = (Kind.FACT, Kind.SPIKE, Kind.CARD)


class Rule(NamedTuple):
    code: str
    severity: Severity
    check: Check  # its docstring is the rule's reference entry
    kinds: tuple[Kind, ...]
    stage: Stage
    on_broken: bool  # it also runs on a fact whose front matter can't be read


RULES: dict[str, Rule] = {}


def rule(
    severity: Severity, kinds: tuple[Kind, ...] = FACTS, stage: Stage = Stage.NAMES, *, on_broken: bool = False
) -> Callable[[Check], Check]:
    """Registers a check. Its name is the rule's code."""

    def register(check: Check) -> Check:
        code = check.__name__.replace("_", "-")
        RULES[code] = Rule(code, severity, check, kinds, stage, on_broken)
        return check

    return register


def first_line(doc: Document) -> Span:
    """Where a finding about the whole file goes."""
    return doc.lines.span(0).trimmed(doc.text)


def field_span(doc: Document, name: str) -> Span:
    """A field's value, or the nearest thing to it that exists."""
    if pair := doc.front.fields.get(name):
        return pair.tight
    return doc.fence.opening if doc.fence else first_line(doc)


def code(text: str) -> str:
    """A user's text, quoted in a message."""
    return f"`{one_line(text, 60)}`"
