"""Evidence whose code has changed."""

from collections.abc import Iterator

from kb_lsp.rules.model import Command, Context, Finding, Fix, Related, Severity, rule
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.pins import pins_of


@rule(Severity.WARNING)
def stale_evidence(doc: Document, context: Context) -> Iterator[Finding]:
    """The code that a live fact is anchored to has changed since its commit, or is gone. See [Staleness](staleness.md).

    ```markdown
    ## Evidence

    9c1f2ab (src/auth/token.clj:88)
    ```

    Fix: see the diff, then reconfirm the fact at HEAD or invalidate it.
    """
    if not context.insights.verdicts or Fact(doc).is_dead:
        return
    for anchor, pin in doc.view(pins_of):
        if (verdict := context.insights.verdicts.get(pin)) and verdict.is_stale:
            own: dict[str, object] = {"path": doc.path}
            again = {"evidence": ""} if verdict.line else {}
            yield Finding(
                anchor.span,
                f"{verdict.reason}. Check that the fact still holds, then reconfirm or invalidate it.",
                [
                    Fix("See the diff", command=Command("kb.showDiff", own)),
                    Fix("Reconfirm at HEAD", command=Command("kb.validateFact", own | again)),
                    Fix("Invalidate fact", command=Command("kb.invalidateFact", own | {"suggestion": verdict.reason})),
                ],
                [Related(verdict.path, "The code now", verdict.line - 1)] if verdict.line else [],
            )
