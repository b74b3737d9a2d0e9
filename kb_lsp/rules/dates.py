"""Dates that are wrong."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from kb_lsp.rules.context import Context
from kb_lsp.rules.rule import Finding, Fix, Severity, code, rule
from kb_lsp.rules.scope import THE_DATE, THIS_FILE
from kb_lsp.syntax.dates import Reading, read_date
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.patterns import lazy
from kb_lsp.syntax.text import Edit, Span

_BEFORE_A_REMARK = lazy(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?=[.,;]|\s+[^\s0-9])|.{6,30}?(?= \(| [-–—] | by |;|\.\Z)")


class Dated(NamedTuple):
    span: Span
    text: str
    reading: Reading

    def change_to(self, day: date, *, safe: bool = False) -> Fix:
        return Fix(f"Change to {day}", [Edit(self.span, str(day))], safe)


def dates_in(doc: Document) -> dict[str, Dated]:
    """`created`, `confirmed` and the invalidation's `Date`, where they are filled."""
    spans = {}
    for name in ("created", "confirmed"):
        pair = doc.front.fields.get(name)
        # A list in `created` is missing-field's to report.
        if pair and not pair.value.is_empty and (pair.value.kind == "scalar" or name == "confirmed"):
            spans[name] = (pair.value.span, pair.value.text.strip() or pair.value.span.of(doc.text))
    if (entry := Fact(doc).invalidation.get("date")) and entry.value.end > entry.value.start:
        head = _BEFORE_A_REMARK.match(doc.text, *entry.value)
        span = Span(*head.span()) if head else entry.value
        spans["Date"] = (span, span.of(doc.text))
    return {name: Dated(span, text, read_date(text)) for name, (span, text) in spans.items()}


@rule(Severity.ERROR, THIS_FILE)
def invalid_date(doc: Document, context: Context) -> Iterator[Finding]:
    """A date is impossible, unreadable, or could be either of two days.

    ```yaml
    created: 03/04/2026
    ```

    Fix: choose the day that was meant.
    """
    for dated in doc.view(dates_in).values():
        days = dated.reading.dates
        if len(days) != 1:
            fault = f"could be {' or '.join(map(str, days))}" if days else "is not a date"
            message = f"{code(dated.text)} {fault}. Write it as YYYY-MM-DD."
            yield Finding(dated.span, message, [dated.change_to(day) for day in days or [context.today]])


@rule(Severity.WARNING, THE_DATE)
def date_out_of_order(doc: Document, context: Context) -> Iterator[Finding]:
    """A fact was confirmed before it was created, or a date is in the future. One day is allowed for time zones.

    ```yaml
    created: 2026-04-09
    confirmed: 2026-04-08
    ```

    Fix: change it to the nearest date that is in order.
    """
    dates, latest = doc.view(dates_in), context.today + timedelta(days=1)
    created = dates["created"].reading.date if "created" in dates else None
    for name, dated in dates.items():
        day = dated.reading.date
        if day and day > latest:
            yield Finding(dated.span, f"{day} is in the future. Correct it.", [dated.change_to(context.today)])
        elif day and name == "confirmed" and created and day < created <= latest:
            message = f"The fact is confirmed before it was created, on {created}. Correct one of the dates."
            yield Finding(dated.span, message, [dated.change_to(created)])
