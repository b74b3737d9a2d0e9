"""Measures search quality: `python -m benchmarks.retrieval DATA [MODEL]`.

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
from statistics import mean, stdev

from kb_lsp.cli.indexes import complete_index
from kb_lsp.search import ranking as blend
from kb_lsp.search.index import Index
from kb_lsp.search.passages import fact_text
from kb_lsp.search.queries import LOOK_FIRST, WORTH_READING, related_to, search_for
from kb_lsp.search.vectors import SIMILAR
from kb_lsp.storage.settings import Settings
from kb_lsp.workflows.create import Draft, render

WEIGHTS = (1.0, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.55)
FOLDS = 5


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []


def title(text: str) -> str:
    return " ".join(text.split()[:8])


def index_of(texts: list[str], folder: Path, model: str) -> Index:
    (folder / "facts").mkdir(parents=True)
    for number, text in enumerate(texts, 1):
        fact = render(number, Draft(title(text), text), date.today())
        (folder / f"facts/FACT-{number:03}-x.md").write_text(fact, encoding="utf-8")
    index = complete_index(Settings(library=str(folder), cards=(), search_model=model))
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


def cross_validate(index: Index, docs: list[dict], queries: list[dict]) -> str:
    """Each fold picks by the other folds: the weight with the most meaning that is within a standard error of the best.

    That rule keeps a sample's noise from being taken for a gain.
    """
    chosen, ranks = blend.MEANING, {}
    for weight in WEIGHTS:
        blend.MEANING = weight
        found = (
            [docs[hit.number - 1]["id"] in each["relevant"] for hit in index.search(search_for(each["text"]))]
            for each in queries
        )
        ranks[weight] = [1 / (hits.index(True) + 1) if any(hits) else 0 for hits in found]
    blend.MEANING = chosen
    picks, held_out = [], []
    for fold in range(FOLDS):
        train = {weight: [r for at, r in enumerate(each) if at % FOLDS != fold] for weight, each in ranks.items()}
        best = max(train.values(), key=mean)
        losses = {weight: [a - b for a, b in zip(best, each, strict=True)] for weight, each in train.items()}
        picks.append(max(w for w, loss in losses.items() if mean(loss) <= stdev(loss) / len(loss) ** 0.5))
        held_out += ranks[picks[-1]][fold::FOLDS]
    by_weight = ", ".join(f"{weight}: {mean(each):.3f}" for weight, each in ranks.items())
    return f"the folds pick {picks}, held-out MRR@10 {mean(held_out):.3f}; on all queries {by_weight}"


def precision_and_recall(pairs: list[dict], flagged: list[bool]) -> str:
    right = sum(pair["same"] for pair, flag in zip(pairs, flagged, strict=True) if flag)
    return f"precision {right / sum(flagged):.2f}, recall {right / sum(pair['same'] for pair in pairs):.2f}"


def duplicates(pairs: list[dict], folder: Path, model: str) -> None:
    texts = list(dict.fromkeys(pair["b"] for pair in pairs))
    index = index_of(texts, folder, model)
    related = [
        any(texts[hit.number - 1] == pair["b"] for hit in index.search(related_to(title(pair["a"]), pair["a"])))
        for pair in pairs
    ]
    print(f"  related-facts check (score {LOOK_FIRST}): {precision_and_recall(pairs, related)}")
    least = index.model.scale.own(SIMILAR)
    vectors = [[index.model.embed(fact_text(title(pair[side]), pair[side])) for side in "ab"] for pair in pairs]
    print(f"  similar-fact (cosine {SIMILAR}): {precision_and_recall(pairs, [a @ b >= least for a, b in vectors])}")


def main() -> None:
    sets = sorted(path.parent for path in Path(sys.argv[1]).glob("*/docs.jsonl"))
    model = next(iter(sys.argv[2:]), Settings.search_model)
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        for data in sets:
            docs, queries = rows(data / "docs.jsonl"), rows(data / "queries.jsonl")
            off_topic = rows(sets[-1] / "queries.jsonl") if data != sets[-1] else []
            index = index_of([doc["text"] for doc in docs], Path(scratch, data.name), model)
            print(f"{data.name}: {len(docs)} facts, {len(queries)} queries")
            for name, keyword in (("blended", False), ("keyword", True)):
                print(f"  {name}: {ranking(index, docs, queries, off_topic, keyword)}")
            print(f"  the weight of meaning: {cross_validate(index, docs, queries)}")
            if pairs := rows(data / "pairs.jsonl"):
                duplicates(pairs, Path(scratch, data.name + "-pairs"), model)


if __name__ == "__main__":
    main()
