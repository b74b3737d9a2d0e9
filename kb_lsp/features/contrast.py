"""Two Statements, with the words in which they differ marked."""

from difflib import SequenceMatcher

from kb_lsp.syntax.text import fold, one_line

_MAX_SHOWN = 600


def contrast(one: str, other: str) -> tuple[str, str]:
    """Each on one line, with «guillemets» round what the other lacks. Case and punctuation don't count."""
    sides = [one_line(text, _MAX_SHOWN).split() for text in (one, other)]
    keys = [[fold(word).strip(".,;:!?") for word in words] for words in sides]
    marked: tuple[list[str], list[str]] = ([], [])
    for tag, *ends in SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes():
        for words, parts, (start, end) in zip(sides, marked, (ends[:2], ends[2:]), strict=True):
            if run := " ".join(words[start:end]):
                parts.append(run if tag == "equal" else f"«{run}»")
    return " ".join(marked[0]), " ".join(marked[1])
