"""The record of an invalidation."""

from collections.abc import Iterator

from kb_lsp.rules.context import Context, Stage
from kb_lsp.rules.rule import Finding, Fix, Invocation, Related, Severity, field_span, rule
from kb_lsp.rules.scope import OWN_GRAPH, THIS_FILE
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import set_field
from kb_lsp.syntax.fact import DEAD, Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import INVALIDATED, section_text, sections_named
from kb_lsp.workflows.invalidate import add_to_cascade, cascade_text, complete_invalidation, listed_in_cascade

_MAX_NAMED = 8


@rule(Severity.ERROR, THIS_FILE)
def incomplete_invalidation(doc: Document, context: Context) -> Iterator[Finding]:
    """`confidence` and `## Invalidated` disagree, or its Date or Reason is empty.

    ```markdown
    ## Invalidated

    **Date:** 2026-04-09
    **Reason:**
    ```

    Fix: complete the record, or set the confidence.
    """
    fact, sections = Fact(doc), sections_named(doc, INVALIDATED)
    complete = Fix("Complete the invalidation", command=Invocation("kb.invalidateFact", {"path": doc.path}))
    if not fact.is_dead:
        if fact.confidence and section_text(doc, INVALIDATED):
            yield Finding(
                field_span(doc, "confidence"),
                f"The fact has an `## Invalidated` section, yet it is {fact.confidence}. Make them agree.",
                [Fix(f"Set confidence: {DEAD}", [set_field(doc, "confidence", DEAD)])],
            )
    elif not sections:
        message = "An invalidated fact records when and why. Add `## Invalidated`, with Date, Reason and Cascade."
        yield Finding(field_span(doc, "confidence"), message, [complete])
    else:
        for label, advice in {"date": "when it fell", "reason": "what changed or what was wrong"}.items():
            if not fact.invalidation_text(label):
                entry, today = fact.invalidation.get(label), str(context.today)
                dated = Fix(f"Set the Date to {today}", complete_invalidation(fact, {"date": today}))
                yield Finding(
                    entry.label if entry else sections[-1].heading,
                    f"`**{label.capitalize()}:**` is {'empty' if entry else 'missing'}. Say {advice}.",
                    [dated if label == "date" else complete],
                )


@rule(Severity.WARNING, OWN_GRAPH, stage=Stage.INDEX)
def incomplete_cascade(doc: Document, context: Context) -> Iterator[Finding]:
    """A live fact rests on this invalidated one, directly or not, and Cascade does not list it.

    ```markdown
    **Cascade:** None
    ```

    Fix: complete the Cascade. Fix-all does.
    """
    fact, library = Fact(doc), context.library
    if not fact.is_dead or doc.number is None or not (sections := sections_named(doc, INVALIDATED)):
        return
    entry = fact.invalidation.get("cascade")
    listed = listed_in_cascade(fact)
    missing = [number for number in library.live_cascade(doc.number) if number not in listed]
    if missing:
        more = f" and {len(missing) - _MAX_NAMED} more" if len(missing) > _MAX_NAMED else ""
        yield Finding(
            entry.label if entry else sections[-1].heading,
            f"Cascade does not list {cascade_text(missing[:_MAX_NAMED])}{more}, resting on this fact. Complete it.",
            [Fix("Complete the Cascade", add_to_cascade(fact, missing), safe=True)],
            [Related(library.files(number)[0], f"{fact_id(number)} rests on it") for number in missing[:_MAX_NAMED]],
        )
