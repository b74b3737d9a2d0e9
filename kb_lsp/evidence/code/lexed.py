"""Clojure and SQL, from Pygments' tokens: neither has a small tree-sitter wheel. Brackets give their structure."""

import re
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pygments.lexers.jvm import ClojureLexer
from pygments.lexers.sql import SqlLexer
from pygments.token import Comment, Error, Punctuation, String

from kb_lsp.evidence.code.reader import Definition, Reader, Token, line_starts
from kb_lsp.syntax.encoding import decode_source
from kb_lsp.syntax.text import Span

_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


class _Word(NamedTuple):
    text: str
    start: int
    end: int


def _pair_brackets(words: list[_Word]) -> tuple[dict[int, int], list[int]]:
    """The index of each opening bracket's partner, and the indexes of the brackets that have none."""
    partners, opened, stray = {}, [], []
    for index, word in enumerate(words):
        if word.text in _OPENERS:
            opened.append(index)
        elif word.text in _CLOSERS and opened:
            partners[opened.pop()] = index
        elif word.text in _CLOSERS:
            stray.append(index)
    return partners, sorted(stray + opened)


class _LexedReader(Reader):
    def __init__(self, data: bytes) -> None:
        source = decode_source(data).replace("\r\n", "\n") + "\n"
        super().__init__(data, line_starts(source), len(source))
        self._open_quotes: list[int] = []
        self._words = self._lex(source)
        self._partners, self._stray = _pair_brackets(self._words)

    @abstractmethod
    def _lex(self, source: str) -> list[_Word]: ...

    @abstractmethod
    def _find_definitions(self) -> Iterator[Definition]: ...

    @cached_property
    def _definitions(self) -> list[Definition]:
        return list(self._find_definitions())

    def _indexes(self, span: Span) -> range:
        return range(*(bisect_left(self._words, end, key=lambda word: word.start) for end in span))

    def _defined(self, name: tuple[str, ...], first: int, last: int) -> Definition:
        start = self._words[first].start
        return Definition(name, Span(start, self._words[last].end), self.line_at(start))

    def _read_tokens(self, span: Span) -> list[Token]:
        words = (self._words[index] for index in self._indexes(span))
        return [Token(word.text, self.line_at(word.start)) for word in words if word.text != ";"]

    def named(self, word: str) -> list[Definition]:
        return [each for each in self._definitions if each.name[-1].lower() == word.lower()]

    def around(self, line: int) -> list[Definition]:
        starts = [self._words[index].start for index in self._indexes(self.lines(line, line))[:1]]
        return [each for each in reversed(self._definitions) if starts and each.span.start <= starts[0] < each.span.end]

    def extent(self, line: int) -> int:
        ends = (self._words[self._partners.get(index, index)].start for index in self._indexes(self.lines(line, line)))
        return max(map(self.line_at, ends), default=line)

    def error_in(self, span: Span) -> int | None:
        """An unmatched bracket or quote puts everything after it in doubt."""
        faults = [*self._open_quotes, *(self._words[index].start for index in self._stray)]
        return next((self.line_at(at) for at in sorted(faults) if at <= span.end), None)


class ClojureReader(_LexedReader):
    def _lex(self, source: str) -> list[_Word]:
        words: list[_Word] = []
        can_join = False  # Pygments cuts some symbols and numbers into several tokens
        for start, kind, text in ClojureLexer().get_tokens_unprocessed(source):
            if kind in Error and text == '"':
                self._open_quotes.append(start)
            if kind in Comment or (kind not in String and not text.strip(" \t\n,")):
                continue
            is_whole = kind in Punctuation or text.startswith('"')
            text = text if kind in String else text.strip()
            if can_join and not is_whole and words[-1].end == start and words[-1].text != "#_":
                words[-1] = _Word(words[-1].text + text, words[-1].start, start + len(text))
            else:
                words.append(_Word(text, start, start + len(text)))
            can_join = not is_whole
        return self._without_remarks(words)

    def _without_remarks(self, words: list[_Word]) -> list[_Word]:
        """Drops docstrings, and the forms that `#_` comments out."""
        partners, dropped = _pair_brackets(words)[0], set[int]()
        for index, word in enumerate(words):
            if word.text == "#_":
                dropped.update(range(index, partners.get(index + 1, index + 1) + 1))
            elif (name := _defined_at(words, partners, index)) and name + 2 < partners[index]:
                has_docstring = words[name + 1].text.startswith('"') and words[index + 1].text != "defmethod"
                if has_docstring:
                    dropped.add(name + 1)
        return [word for index, word in enumerate(words) if index not in dropped]

    def _find_definitions(self) -> Iterator[Definition]:
        for first, last in sorted(self._partners.items()):
            if name := _defined_at(self._words, self._partners, first):
                yield self._defined((self._words[name].text,), first, last)

    def trimmed(self, tokens: list[Token]) -> list[Token]:
        """A form's last line also closes the forms around it."""
        extra = sum((token.text in _CLOSERS) - (token.text in _OPENERS) for token in tokens)
        end = len(tokens)
        while extra > 0 and tokens[end - 1].text in _CLOSERS:
            extra, end = extra - 1, end - 1
        return tokens[:end]


def _defined_at(words: list[_Word], partners: dict[int, int], first: int) -> int | None:
    """The index of the name, if a form such as `(defn ^:private name …)` starts here."""
    last, name = partners.get(first, first), first + 2
    if words[first].text != "(" or last <= name or not re.match(r"(?:.*/)?def(?!ault|er)|ns$", words[first + 1].text):
        return None
    while name < last and words[name].text.startswith("^"):
        name = partners.get(name + 1, name) + 1 if words[name].text == "^" else name + 1
    return name if name < last else None


_CREATED = {"table", "view", "function", "procedure", "index", "trigger", "type", "sequence", "policy", "domain"}
_CONSTRAINTS = {"constraint", "primary", "foreign", "unique", "check"}
_DOLLAR_QUOTE = re.compile(r"\$(?:[A-Za-z_]\w*)?\$")


class SqlReader(_LexedReader):
    def _lex(self, source: str) -> list[_Word]:
        words, done = [], 0
        for start, kind, text in SqlLexer().get_tokens_unprocessed(source):
            if kind in Error and text in "'\"":
                self._open_quotes.append(start)
            if start >= done and kind not in Comment and text.strip():
                text = quote[0] if (quote := _DOLLAR_QUOTE.match(source, start)) else text
                words.append(_Word(text if kind in String else text.lower(), start, done := start + len(text)))
        return words

    @cached_property
    def _statements(self) -> list[range]:
        """A semicolon ends a statement, but not inside a routine's body."""
        texts = [word.text for word in self._words]
        statements, first, depth, quote = [], 0, 0, ""
        for index, text in enumerate(texts):
            if text == quote or (not quote and _DOLLAR_QUOTE.fullmatch(text)):
                quote = "" if quote else text
            elif quote or texts[first] != "create":
                pass
            elif text in ("begin", "case") and texts[index - 1] != "end":
                depth += 1
            elif text == "end" and texts[index + 1 : index + 2] not in (["if"], ["loop"], ["while"], ["repeat"]):
                depth -= 1
            if (text == ";" and depth <= 0 and not quote) or index == len(texts) - 1:
                statements.append(range(first, index + 1))
                first, depth = index + 1, 0
        return statements

    def _find_definitions(self) -> Iterator[Definition]:
        for statement in self._statements:
            head = [self._words[index].text.strip('"') for index in statement[:20] if self._words[index].text != "`"]
            kind = next((at for at, text in enumerate(head) if text in _CREATED), None)
            if head[:1] != ["create"] or kind is None:
                continue
            rest = [text for text in head[kind + 1 :] if text not in ("if", "not", "exists", "concurrently", "[", "]")]
            name = tuple(rest[:3:2] if rest[1:2] == ["."] else rest[:1])
            if name:
                yield self._defined(name, statement[0], statement[-1])
            if name and head[kind] == "table" and "as" not in head[: head.index("(") if "(" in head else None]:
                yield from self._columns(name, statement)

    def _columns(self, table: tuple[str, ...], statement: range) -> Iterator[Definition]:
        opening = next((index for index in statement if self._words[index].text == "("), statement.stop)
        first = index = opening + 1
        while index <= (closing := self._partners.get(opening, 0)):
            if index == closing or self._words[index].text == ",":
                name = self._words[first + (self._words[first].text in ("`", "["))].text
                if index > first and name not in _CONSTRAINTS:
                    yield self._defined((*table, name.strip('"')), first, index - 1)
                first = index + 1
            index = self._partners.get(index, index) + 1

    def extent(self, line: int) -> int:
        here = self._indexes(self.lines(line, line))
        ends = [self.line_at(self._words[each[-1]].start) for each in self._statements if each.start in here]
        return max([super().extent(line), *ends])
