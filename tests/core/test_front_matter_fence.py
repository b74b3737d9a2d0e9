"""Where the front matter is found, to the character."""

import pytest

from kb_lsp.syntax.front_matter import find_fence, parse_front_matter


@pytest.mark.parametrize(
    ("lead", "opening", "gap", "inner", "closing", "end", "body"),
    [
        ("", "---", "\n", "a: 1\n", "---", "\n", "\nText\n---\nMore\n"),
        ("", "---", "\r\n", "a: 1\r\n", "---", "\r\n", "Text"),
        ("", "---", "\r", "a: 1\r", "---", "\r", "\rText"),
        ("", "---", "\n", "", "---", "\n", ""),
        ("", "---", "\n", "a: 1\n", "...", "\n", "Text"),
        ("", "-----", " \t\n", "a: 1\n", "----", " ", ""),
        ("\ufeff", "---", "\n", "a: 1\n", "---", "", ""),
        ("\ufeff\n \t\n", "---", "\n", "\na: 1\n\n", "---", "\n", "Text"),
        ("", "---", "\n", "a: ---\n ---\n--- x\n....\n--\n\ufeff---\nb\u2028---\n", "---", "\n", ""),
    ],
)
def test_the_parts_of_a_fence(lead, opening, gap, inner, closing, end, body):
    text = lead + opening + gap + inner + closing + end + body
    start = len(lead + opening + gap)
    stop = start + len(inner)
    spans = (len(lead), len(lead + opening)), (start, stop), (stop, stop + len(closing))
    assert find_fence(text, expected=True) == (*spans, len(text) - len(body))


@pytest.mark.parametrize("start", ["", "Text\n---\n", " ---\n", "\n ---\n", "...\n", "\n...\n", "--\n", "--- x\n"])
def test_front_matter_opens_only_with_a_first_line_of_dashes(start):
    assert find_fence(start + "a: 1\n---\n", expected=True) is None


@pytest.mark.parametrize("text", ["\n---", "\n---\n", "\n---\na: 1\n"])
def test_an_unclosed_block_is_reported_at_its_opening(text):
    assert find_fence(text, expected=True) is None
    assert parse_front_matter(text, None, expected=True).problem.span == (1, 4)


def test_two_rules_around_prose_count_only_where_front_matter_is_expected():
    assert find_fence("---\nProse\n---\n", expected=True)
    assert not find_fence("---\nProse\n---\n", expected=False)
    assert find_fence("---\nkey: value\n---\n", expected=False)
