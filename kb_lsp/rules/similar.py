"""Facts that say nearly the same."""

from collections.abc import Iterable, Iterator, Sequence

from kb_lsp.library.library import Library
from kb_lsp.rules.context import Context, Likeness, Stage
from kb_lsp.rules.rule import Finding, Fix, Invocation, Related, Severity, field_span, rule
from kb_lsp.rules.scope import Scope
from kb_lsp.search.passages import fact_text
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import digest

_MAX_NAMED = 3


def similar_facts(pairs: Iterable[Sequence[str]]) -> dict[str, list[Likeness]]:
    found: dict[str, list[Likeness]] = {}
    for path, own, other, theirs in pairs:
        found.setdefault(path, []).append(Likeness(own, other, theirs))
        found.setdefault(other, []).append(Likeness(theirs, path, own))
    return {path: sorted(likenesses) for path, likenesses in found.items()}


@rule(Severity.INFORMATION, Scope(lambda path, now: path in now.insights.similar), stage=Stage.INDEX)
def similar_fact(doc: Document, context: Context) -> Iterator[Finding]:
    """Another live fact says nearly the same, so the two may be duplicates, or contradict each other.

    The search model judges saved text, so the rule is silent without the model. Facts that cite
    each other are taken to be known to differ.

    ```markdown
    <!-- while another fact says "A job is retried three times." -->
    A job is retried five times.
    ```

    Fix: merge this fact into the other. If they contradict each other, replace the wrong one.
    """
    library, likenesses = context.library, context.insights.similar.get(doc.path, ())
    cited = {doc.number, *(mention.number for mention in doc.citations)} if likenesses else set()
    others = {
        number: each.path
        for each in likenesses
        if _says(library, doc.path, each.own) and _says(library, each.path, each.theirs)
        if (number := library.number_of(each.path)) and number not in cited
        if doc.number not in library.cited_by(each.path)
    }
    if named := sorted(others)[:_MAX_NAMED]:
        yield Finding(
            field_span(doc, "title"),
            f"This may duplicate or contradict {', '.join(map(fact_id, named))}. "
            "Merge them, replace one, or cite the other and say how they differ.",
            [Fix("Merge into…", command=Invocation("kb.mergeFacts", {"path": doc.path}))],
            [Related(others[number], f"{fact_id(number)} says nearly the same") for number in named],
        )


def _says(library: Library, path: str, text: str) -> bool:
    """Whether a fact is live, and still has the text whose digest was found similar."""
    if path not in library:
        return False
    summary = library.summary(path)
    return bool(summary.statement) and not summary.dead and digest(fact_text(summary.title, summary.statement)) == text
