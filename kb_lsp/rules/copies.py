"""A fact's words, repeated outside it."""

import re
from collections.abc import Iterator

from kb_lsp.library.phrases import words_of
from kb_lsp.rules.context import Context, Stage
from kb_lsp.rules.rule import Finding, Fix, Related, Severity, rule
from kb_lsp.rules.scope import Overview, Scope
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import Edit, Span, fold

_MAX_REWORDED = 50  # past this, checking every file is quicker than looking for each Statement
_PAIRS = {"**": "**", "*": "*", "_": "_", "`": "`", '"': '"', "“": "”", "(": ")"}


def _may_copy(path: str, now: Overview) -> bool:
    if not now.reworded or len(now.reworded) > _MAX_REWORDED:
        return bool(now.reworded)
    text = fold(now.library.document(path).text)
    return any(sum(word in text for word in words) >= 0.7 * len(words) for words in map(words_of, now.reworded))


@rule(Severity.WARNING, Scope(_may_copy), (Kind.SPIKE, Kind.CARD), Stage.SUMMARIES)
def copied_fact_content(doc: Document, context: Context) -> Iterator[Finding]:
    """A spike or card holds a live fact's Statement nearly word for word, however it is wrapped.

    The copy will not follow when the fact changes. A title, a sentence of your own before
    `→ FACT-007`, and a Statement of under six words are fine.

    ```markdown
    Once a billing cycle exists it never changes; a correction replaces it with a new one.
    ```

    Fix: replace the copy with `→ FACT-002`.
    """
    library = context.library
    for copy in library.phrases.copies(doc.prose, doc.body.start):
        path, name = library.files(copy.number)[0], fact_id(copy.number)
        if " ".join(copy.words) not in " ".join(words_of(library.summary(path).title)):
            yield Finding(
                copy.span,
                f"This repeats the Statement of {name}, and won't follow when that changes. Cite the fact instead.",
                _replace(doc, copy.span, name),
                [Related(path, f"{name} holds the Statement")],
            )


def _replace(doc: Document, span: Span, name: str) -> Iterator[Fix]:
    if span.of(doc.prose) != span.of(doc.text):  # a comment or code lies inside, and would be lost
        return
    start, end = span
    end += doc.text.startswith((".", "。"), end)
    for opener, closer in _PAIRS.items():
        is_open = doc.text[start:end].count(closer) % 2 if opener == closer else 0
        if doc.text.endswith(opener, 0, start) and (is_open or doc.text.startswith(closer, end)):
            start, end = start - len(opener), end + (0 if is_open else len(closer))
        elif is_open and doc.text.startswith(closer, end):
            end += len(closer)
    cited = re.compile(rf"\.?(?:\s*(?:→|->) *{name}(?![\w-])| *\({name}\)\.?)?").match(doc.text, end)
    citation = f"{doc.arrow} {name}"
    yield Fix(f"Replace with {citation}", [Edit(Span(start, cited.end() if cited else end), citation)])
