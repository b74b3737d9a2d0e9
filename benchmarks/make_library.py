"""Write a synthetic, valid knowledge library of any size, for benchmarks.

    python -m benchmarks.make_library HOME_DIR FACTS [--wiki] [--seed N]

Makes HOME_DIR/.knowledge/{facts,spikes} and HOME_DIR/.work/cards, with one spike and one
card per ten facts. --wiki cites facts as [[FACT-007-slug]], which general Markdown servers
can follow too. The prose is word salad: good for timing, useless for judging search quality.
"""

import argparse
import itertools
import random
from dataclasses import dataclass
from pathlib import Path

COMMON = """token session invoice cache queue ledger webhook refund retry lock index shard
replica cursor tenant payment schema worker lease batch window quota header cookie route
expires precedes follows blocks rejects drops commits flushes renews skips before after
never always only during without unless once twice""".split()
SYLLABLES = "ba ce di fo gu ka le mi no pu ra se ti vo zu lan mer tor vin dal".split()
TAGS = "auth billing clojure kafka postgres cache deploy search queue api".split()


@dataclass(frozen=True)
class Fact:
    id: str
    stem: str
    title: str


class Prose:
    """Words drawn with Zipf frequencies, as in natural text."""

    def __init__(self, rng: random.Random) -> None:
        rare = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
        rng.shuffle(rare)
        self._rng = rng
        self._words = COMMON + rare
        self._weights = list(itertools.accumulate(1 / (n + 8) for n in range(len(self._words))))

    def words(self, count: int) -> list[str]:
        return self._rng.choices(self._words, cum_weights=self._weights, k=count)

    def sentence(self, count: int) -> str:
        return " ".join(self.words(count)).capitalize() + "."


def make_library(home: Path, count: int, *, wiki: bool = False, seed: int = 1) -> list[Fact]:
    rng = random.Random(seed)
    prose = Prose(rng)
    facts_dir, spikes_dir = home / ".knowledge/facts", home / ".knowledge/spikes"
    cards_dir = home / ".work/cards"
    for folder in (facts_dir, spikes_dir, cards_dir):
        folder.mkdir(parents=True)

    def cite(fact: Fact) -> str:
        return f"[[{fact.stem}]]" if wiki else fact.id

    facts: list[Fact] = []
    for number in range(1, count + 1):
        words = prose.words(6)
        fact_id = f"FACT-{number:03d}"
        fact = Fact(fact_id, f"{fact_id}-{'-'.join(words[:4])}", " ".join(words).capitalize())
        group = f"{(number - 1) // 10 + 1:03d}"
        depends = rng.sample(facts, min(len(facts), rng.choice((0, 0, 1, 2))))
        (facts_dir / f"{fact.stem}.md").write_text(
            f'---\nid: {fact.id}\ntitle: "{fact.title}"\nconfidence: validated\n'
            f"created: 2026-03-01\nconfirmed: 2026-03-02\ntags: [{', '.join(rng.sample(TAGS, 2))}]\n"
            f"refs:\n  - spike: ~/.knowledge/spikes/{group}-investigation.md\n"
            f'  - card: "{group}"\n  - commit: {rng.getrandbits(28):07x}\n---\n\n'
            f"## Statement\n\n{prose.sentence(16)}\n{prose.sentence(14)}\n\n"
            f"## Evidence\n\n`src/{words[0]}/{words[1]}.clj:{rng.randint(1, 400)}`\n\n"
            "## Depends on\n\n" + "".join(f"- {cite(other)}\n" for other in depends) + "\n"
            f"## Notes\n\n{prose.sentence(12)}\n",
            encoding="utf-8",
        )
        facts.append(fact)

    for start in range(0, count, 10):
        group, own = f"{start // 10 + 1:03d}", facts[start : start + 10]
        story = "".join(
            f"{prose.sentence(25)}\n{prose.sentence(25)}\n→ {cite(fact)}\n\n"
            for fact in own + rng.sample(facts, min(count, 5))
        )
        (spikes_dir / f"{group}-investigation.md").write_text(
            f"# Investigation {group}\n\n**Card:** {group}\n\n## Answer\n\n{story}", encoding="utf-8"
        )
        (cards_dir / f"{group}-task.md").write_text(
            f'---\nid: "{group}"\ntitle: "Task {group}"\nstatus: active\nfacts:\n'
            + "".join(f"  - {fact.id}\n" for fact in own)
            + f"---\n\n## Objective\n\n{prose.sentence(20)}\n",
            encoding="utf-8",
        )
    return facts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("facts", type=int)
    parser.add_argument("--wiki", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    make_library(args.home, args.facts, wiki=args.wiki, seed=args.seed)
