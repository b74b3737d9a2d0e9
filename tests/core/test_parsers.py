import gc
import unicodedata
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb_lsp.rules.run import check
from kb_lsp.syntax.dates import read_date
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.markdown import full_blocks, plain_blocks
from kb_lsp.syntax.text import Lines
from tests.conftest import SAMPLE
from tests.fuzz import exercise, exercise_bytes
from tests.support import dead_text, fact_text, found, load, write, write_fact

PIECES = [
    *("---\n", "\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "- ", "> ", "#", "## ", "```\n", "`", "<!--", "-->"),
    *("id: ", "title: ", "tags: ", "refs:", "facts: ", "confidence: ", "created: ", "card: ", "invalidated", "010"),
    *("[", "]", "{", "}", ",", '"', "'", ": ", "&a", "*a", "|", "!", "\\", "\ufeff", "\u2028", "\x85", "🔥", "é", "x"),
    *("Statement", "Depends on", "Invalidated", "**Cascade:** ", "**Date:** ", "2026/3/1", "FACT-001", "FACT-6"),
    *("[A1] ", "### TH-1 ", "↳ ", "Anchor: ", "a.py:1", "abc1234", "→ ", "[[", "<<<<<<< a\n", ">>>>>>> b\n"),
]
SAMPLES = [path.read_text(encoding="utf-8-sig") for path in sorted(SAMPLE.rglob("*.md"))]
pieces = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


@seeded
@given(pieces, pieces)
def test_any_text_parses_and_spans_lie_inside_it(front, body):
    exercise(f"---\n{front}\n---\n{body}")
    exercise(front + body)


@seeded
@given(st.sampled_from(SAMPLES), st.integers(0, 600), st.integers(0, 30), pieces)
def test_a_damaged_sample_parses(text, at, cut, added):
    exercise(text[:at] + added[:20] + text[at + cut :])


PLAIN = [
    "a",
    "a b",
    "## ",
    "# ",
    "- ",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "#",
    "1",
    ". ",
    "`",
    "**",
    "[",
    " ]",
    "→",
    "-",
    "=",
]


@settings(seeded, max_examples=3000)
@given(
    st.lists(st.sampled_from(PLAIN), max_size=10).map("".join)
    | st.sampled_from(SAMPLES).map(lambda t: t.split("---\n")[-1])
)
def test_the_quick_block_parser_agrees_with_markdown_it(text):
    assert plain_blocks(text, 0) in (None, full_blocks(Lines(text), 0))


@seeded
@given(st.binary(max_size=60))
def test_any_bytes_decode_losslessly_or_are_refused(data):
    exercise_bytes(data)


@seeded
@given(pieces, st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_positions_round_trip(text, units):
    lines = Lines(text)
    for offset in range(len(text) + 1):
        if text[offset - 1 : offset + 1] != "\r\n":
            assert lines.offset(*lines.position(offset, units), units) == offset


CLEAN = """\
---
id: FACT-001
title: "O mês fecha"
confidence: validated
created: 2026-03-01
confirmed: 2026-03-14
tags: [a, b]
refs:
  - commit: abc1234
---

## Statement

É assim.

## Evidence

src/a.py:4

## Depends on

- FACT-002
"""
SAVED = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    **{codec: CLEAN.encode(codec) for codec in ("utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "no final newline": CLEAN.rstrip(),
    "trailing spaces": CLEAN.replace("\n", " \t\n"),
    "blank lines above": "\n \n" + CLEAN,
    "letter case": CLEAN.replace("title", "TITLE")
    .replace("validated", "Validated")
    .replace("Depends on", "DEPENDS ON"),
    "dates": CLEAN.replace("2026-03-01", "1 March 2026").replace("2026-03-14", "14/03/2026"),
    "headings": CLEAN.replace("## Statement", "Statement\n===").replace("## Evidence", "**Evidence:**"),
    "closed headings": CLEAN.replace("## Depends on", "### Depends On ###"),
    "tags as a string": CLEAN.replace("[a, b]", "a, b"),
    "refs as a map": CLEAN.replace("- commit", "commit"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "comments": CLEAN.replace("É assim.", "<!-- FACT-404 -->\nÉ assim.").replace("tags:", "# FACT-404\ntags:"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(form):
    write_fact(2)
    path = write("facts/FACT-001-x.md", SAVED[form])
    fact = Fact(load().library.document(str(path)))
    words = [unicodedata.normalize("NFC", text) for text in (fact.title, fact.statement, fact.evidence)]
    assert words == ["O mês fecha", "É assim.", "src/a.py:4"]
    assert (fact.confidence, fact.tags, fact.depends_on) == ("validated", ["a", "b"], (2,))
    assert [str(read_date(fact.front.text(key)).date) for key in ("created", "confirmed")] == [
        "2026-03-01",
        "2026-03-14",
    ]
    assert fact.ref_texts("commit") == ("abc1234",)
    assert {code for code, _ in found(path)} <= {"nonstandard-form"}


def test_every_scalar_keeps_its_text():
    path = write_fact(1, tags="[no, on]", refs="\n  - card: 010\n  - commit: 0123456\n  - card: 011\n  - spike:")
    fact = Fact(load().library.document(str(path)))
    assert (fact.tags, fact.ref_texts("card"), fact.ref_texts("commit")) == (["no", "on"], ("010", "011"), ("0123456",))


def test_ids_sort_as_numbers():
    for number in (1000, 999, 20):
        write_fact(number)
    write("spikes/x.md", "FACT-1001")
    library = load().library
    assert (library.numbers, next(library.next_numbers())) == ([20, 999, 1000], 1002)


def test_a_change_reaches_the_cascade_of_a_dead_fact_that_has_a_live_twin():
    dead = write("facts/FACT-001-dead.md", dead_text(1))
    write_fact(1)
    store = load()
    store.refresh(str(write_fact(2, [1])))
    assert str(dead) in store.take_dirty()


def test_typing_parses_only_that_buffer(monkeypatch):
    for number in range(1, 300):
        write_fact(number, [number - 1] * (number > 1))
    store = load()
    buffer = store.open("x", str(write("spikes/x.md", "FACT-005")), "FACT-005", 1, markdown=True)
    monkeypatch.setattr(store.disk, "read", None)
    store.take_dirty()
    store.edit(buffer, "FACT-005 and FACT-404", 2)
    assert store.take_dirty() == {buffer.path}
    assert found(buffer.path, store) == [("unknown-fact", "FACT-404")]


@pytest.mark.parametrize("title", ["Fine", "Not: YAML"])
def test_a_checked_document_is_freed_without_the_collector(title):
    """The server hides a scanned library from the collector, so a cycle would never be freed."""
    store = load()
    doc = Document(str(write_fact(1)), fact_text(1, [2], title=title, tail="\n```\nx\n```\n"), Kind.FACT)
    assert check(doc, store.context)
    gc.disable()
    try:
        held, doc = weakref.ref(doc), None
        assert held() is None
    finally:
        gc.enable()
