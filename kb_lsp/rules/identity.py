"""A fact's ID and file name."""

from collections.abc import Iterator

from kb_lsp.rules.model import Command, Context, Finding, Fix, Related, Severity, field_span, rule
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.ids import fact_id


@rule(Severity.ERROR, on_broken=True)
def duplicate_id(doc: Document, context: Context) -> Iterator[Finding]:
    """Two files have one ID, usually because two machines both took the next number. Each is reported.

    ```text
    facts/FACT-042-retries-are-capped.md
    facts/FACT-042-tokens-expire.md
    ```

    Fix: renumber one of them.
    """
    library = context.library
    if doc.number is not None and (others := [path for path in library.files(doc.number) if path != doc.path]):
        name, names = fact_id(doc.number), ", ".join(map(library.layout.display, others[:3]))
        yield Finding(
            field_span(doc, "id"),
            f"{name} is also the ID of {names}. Renumber one of them.",
            [Fix("Renumber fact", command=Command("kb.renumberFact", {"path": doc.path}))],
            [Related(path, f"The other {name}") for path in others],
        )
