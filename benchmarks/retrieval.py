"""Measures search quality: `python -m benchmarks.retrieval DATA`.

DATA holds a folder for each set, with `docs.jsonl` (id, text), `queries.jsonl` (text, relevant) and perhaps
`pairs.jsonl` (a, b, same). Each doc becomes a fact, titled with its first eight words. The queries of the last
set serve as off-topic queries against the others.
"""

import json
import os
import sys
import tempfile
from datetime import date
from pathlib import Path
from statistics import mean

from kb_lsp.cli.indexes import open_index
from kb_lsp.search.index import Index
from kb_lsp.search.passages import fact_text
from kb_lsp.search.queries import LOOK_FIRST, WORTH_READING, related_to, search_for
from kb_lsp.search.vectors import SIMILAR
from kb_lsp.storage.settings import Settings
from kb_lsp.workflows.create import Draft, render


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []


def title(text: str) -> str:
    return " ".join(text.split()[:8])


def index_of(texts: list[str], folder: Path) -> Index:
    (folder / "facts").mkdir(parents=True)
    for number, text in enumerate(texts, 1):
        fact = render(number, Draft(title(text), text), date.today())
        (folder / f"facts/FACT-{number:03}-x.md").write_text(fact, encoding="utf-8")
    index = open_index(Settings(library=str(folder), cards=()), thorough=True)
    if index.model is None:
        sys.exit(f"No model: {index.no_model}")
    return index


def ranking(index: Index, docs: list[dict], queries: list[dict], off_topic: list[dict], keyword: bool) -> str:
    recalls, ranks, right = [], [], []
    for query in queries:
        hits = index.search(search_for(query["text"], keyword=keyword))
        found = [(rank, hit) for rank, hit in enumerate(hits, 1) if docs[hit.number - 1]["id"] in query["relevant"]]
        recalls.append(sum(rank <= 5 for rank, _ in found) / len(query["relevant"]))
        ranks.append(1 / found[0][0] if found else 0)
        right += [hit.score >= WORTH_READING for rank, hit in found if rank <= 5]
    quiet = [not index.search(search_for(query["text"], 1, WORTH_READING, keyword=keyword)) for query in off_topic]
    figures = f"recall@5 {mean(recalls):.3f}, MRR@10 {mean(ranks):.3f}, right hits at 0.5 {mean(right):.1%}"
    return figures + (f", off-topic queries with nothing at 0.5 {mean(quiet):.1%}" if quiet else "")


def precision_and_recall(pairs: list[dict], flagged: list[bool]) -> str:
    right = sum(pair["same"] for pair, flag in zip(pairs, flagged, strict=True) if flag)
    return f"precision {right / sum(flagged):.2f}, recall {right / sum(pair['same'] for pair in pairs):.2f}"


def duplicates(pairs: list[dict], folder: Path) -> None:
    texts = list(dict.fromkeys(pair["b"] for pair in pairs))
    index = index_of(texts, folder)
    related = [
        any(texts[hit.number - 1] == pair["b"] for hit in index.search(related_to(title(pair["a"]), pair["a"])))
        for pair in pairs
    ]
    print(f"  related-facts check (score {LOOK_FIRST}): {precision_and_recall(pairs, related)}")
    vectors = [[index.model.embed(fact_text(title(pair[side]), pair[side])) for side in "ab"] for pair in pairs]
    print(f"  similar-fact (cosine {SIMILAR}): {precision_and_recall(pairs, [a @ b >= SIMILAR for a, b in vectors])}")


def main() -> None:
    sets = sorted(path.parent for path in Path(sys.argv[1]).glob("*/docs.jsonl"))
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        for data in sets:
            docs, queries = rows(data / "docs.jsonl"), rows(data / "queries.jsonl")
            off_topic = rows(sets[-1] / "queries.jsonl") if data != sets[-1] else []
            index = index_of([doc["text"] for doc in docs], Path(scratch, data.name))
            print(f"{data.name}: {len(docs)} facts, {len(queries)} queries")
            for name, keyword in (("blended", False), ("keyword", True)):
                print(f"  {name}: {ranking(index, docs, queries, off_topic, keyword)}")
            if pairs := rows(data / "pairs.jsonl"):
                duplicates(pairs, Path(scratch, data.name + "-pairs"))


if __name__ == "__main__":
    main()
