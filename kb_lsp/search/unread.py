"""Skims the files that are not indexed yet, so that a search need not wait for all of them to be parsed."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kb_lsp.search.terms import beginning, folded, rarity
from kb_lsp.storage.disk import read_text
from kb_lsp.syntax.document import Kind

_CANDIDATES = {Kind.FACT: 60, Kind.SPIKE: 6}


class Skim(NamedTuple):
    candidates: list[str]  # the paths that are worth indexing now
    others: int = 0  # how many files were left
    counts: Mapping[str, int] = {}  # how many of those hold each term


def skim(files: Mapping[str, Kind], terms: Iterable[str], *, facts_only: bool) -> Skim:
    stems = {term: beginning(term) for term in terms}  # they stand in for the stems that FTS will make
    wanted = set(stems.values())
    held: dict[str, list[str]] = {}
    for path in files:
        text = folded((read_text(path) or "").replace("→", " "))  # most are then ASCII, which is quick
        held[path] = [stem for stem in wanted if stem in text]
    counts = Counter(stem for found in held.values() for stem in found)
    weights = {stem: rarity(count, len(files)) for stem, count in counts.items()}
    candidates: list[str] = []
    for kind in [Kind.FACT] if facts_only else _CANDIDATES:
        scored = ((sum(map(weights.__getitem__, found)), path) for path, found in held.items() if files[path] is kind)
        candidates += [path for score, path in heapq.nlargest(_CANDIDATES[kind], scored) if score]
    counts.subtract(stem for path in candidates for stem in held[path])
    return Skim(candidates, len(files) - len(candidates), {term: counts[stem] for term, stem in stems.items()})
