"""Keeping a citation as history never changes how the Markdown around it reads."""

import re

import pytest
from markdown_it import MarkdownIt

from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.history import is_history, keep_as_history
from kb_lsp.syntax.text import apply_edits


@pytest.mark.parametrize(
    "text",
    [
        "[the limit][r]\n\n[r]: ../facts/FACT-020-claim.md\n[s]: b.md",
        '[the limit][r]\n\n[r]: FACT-020-claim.md "A title"',
        "<https://example.com/FACT-020-claim.md>",
        '<a href="FACT-020-claim.md">it</a>',
        "[see FACT-020][r]\n\n[r]: b.md",
        "[it](FACT-020-claim.md#notes), and more",
        "`FACT-020` and **FACT-020**",
        "## About FACT-020",
    ],
)
def test_the_rendering_stays(text):
    def rendered(markdown):
        return re.sub(r"\s*<!--.*?-->", "", MarkdownIt().render(markdown)).split()

    doc = Document("a.md", text, Kind.SPIKE)
    after = doc.with_text(apply_edits(text, [keep_as_history(doc, doc.citations[0])]))
    assert [is_history(after, each) for each in after.citations] == [True, *[False] * (len(doc.citations) - 1)]
    assert rendered(after.text) == rendered(text)
