"""Evidence whose code has changed, or was never there."""

from collections.abc import Iterator

from kb_lsp.evidence.verdict import Cause
from kb_lsp.rules.context import Context
from kb_lsp.rules.rule import Finding, Fix, Invocation, Related, Severity, rule
from kb_lsp.rules.scope import Scope
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.pins import pins_of


@rule(Severity.WARNING, Scope(lambda path, now: path in now.insights.stale))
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
                    Fix("See the diff", command=Invocation("kb.showDiff", own)),
                    Fix("Reconfirm at HEAD", command=Invocation("kb.validateFact", own | again)),
                    Fix(
                        "Invalidate fact", command=Invocation("kb.invalidateFact", own | {"suggestion": verdict.reason})
                    ),
                ],
                [Related(verdict.path, "The code now", verdict.line - 1)] if verdict.line else [],
            )


@rule(Severity.WARNING, Scope(lambda path, now: path in now.insights.broken))
def broken_anchor(doc: Document, context: Context) -> Iterator[Finding]:
    """The repository is known and has the anchor's commit, but the file, line or name is not in it.

    Nothing is watched there. It is usually a slip in the anchor, or the wrong commit.

    ```markdown
    ## Evidence

    9c1f2ab (src/auth/tokn.clj:88)
    ```

    Fix: correct the anchor, or validate the fact with other evidence.
    """
    if not context.insights.broken or Fact(doc).is_dead:
        return
    for anchor, pin in doc.view(pins_of):
        if (verdict := context.insights.verdicts.get(pin)) and verdict.cause == Cause.BROKEN:
            yield Finding(
                anchor.span,
                f"This anchor watches nothing. {verdict.reason}.",
                [Fix("Validate fact", command=Invocation("kb.validateFact", {"path": doc.path}))],
            )
