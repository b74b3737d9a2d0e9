"""Files that the released interface is tried on, beside the released library."""

from tests.support import dead_text, fact_text, write

CODES = """
invalid-front-matter unreadable-file missing-field invalid-id id-filename-mismatch duplicate-id invalid-slug
misplaced-fact invalid-confidence asserted-with-confirmed validated-without-confirmed validated-without-evidence
anchor-without-commit invalid-date date-out-of-order nonstandard-form missing-statement multi-paragraph-statement
code-in-statement leftover-placeholder incomplete-invalidation incomplete-cascade unknown-fact malformed-reference
invalidated-reference invalidated-dependency dependency-cycle broken-ref missing-from-card copied-fact-content
similar-fact stale-evidence
""".split()
SPIKE, CARD = ".knowledge/spikes/001-jobs.md", ".work/cards/007-drain.md"
LONG = "Once a billing cycle exists it never changes, and a correction replaces it with a new one."


def write_twin():
    """A second FACT-013, with one citation that provably means it and one that may."""
    write("spikes/002-twins.md", "[[FACT-013-twin]]\n\nFACT-013\n")
    return write("facts/FACT-013-twin.md", fact_text(13))


def write_faults(project):
    """Makes every released rule fire but `similar-fact`, which needs the model."""
    valid = {"confidence": "validated", "confirmed": "2026-03-02"}
    undated = "\n## Invalidated\n\n**Date:**\n**Reason:** Why\n**Cascade:** None\n"
    facts = {
        20: fact_text(20, title="Retry: only once"),
        21: b"\x89PNG\x00\x01",
        22: fact_text(22, confidence=None),
        23: fact_text(23, id="FACT-23"),
        24: fact_text(24, id="FACT-099"),
        25: fact_text(25, confidence="high"),
        26: fact_text(26, confirmed="2026-03-02"),
        27: fact_text(27, confidence="validated"),
        28: fact_text(28, tail="\n## Evidence\n\nsrc/jobs.py:1\n"),
        29: fact_text(29, created="03/04/2026"),
        30: fact_text(30, **valid | {"confirmed": "2026-02-01"}),
        31: "\n" + fact_text(31, confidence="Asserted"),
        32: fact_text(32, statement="<!-- later -->"),
        33: fact_text(33, statement="One.\n\n```\nx\n```"),
        34: fact_text(34, tail="\n## Depends on\n\n- FACT-NNN\n\n## Notes\n\nTODO\n"),
        35: fact_text(35, confidence="invalidated"),
        36: dead_text(36),
        37: fact_text(37, [36]),
        38: fact_text(38, [38]),
        39: fact_text(39, refs="{spike: spikes/001-job.md}"),
        40: fact_text(40, refs='{card: "007"}', statement=LONG),
        41: fact_text(41, title='"Half'),
        42: fact_text(42).replace("created", "tags:a\ncreated"),
        43: fact_text(43).replace("created", "tags:\n\t- a\ncreated"),
        44: fact_text(44).replace("-01\n---\n", "-01\n"),
        45: "## Statement\n\nA claim.\n",
        46: fact_text(46).replace("## Statement\n\n", ""),
        47: fact_text(47).replace("## Statement\n\n", "**Statement:** "),
        48: dead_text(48, tail=undated),
    }
    for number, text in facts.items():
        write(f"facts/FACT-{number:03}-claim.md", text)
    write("facts/FACT-050-Big.md", fact_text(50))
    write("facts/deep/FACT-051-claim.md", fact_text(51))
    write("spikes/003-faults.md", f"See FACT-100 and FACT-1.\n\n{LONG}\n")
    write("cards/008-faults.md", '---\nid: "008"\ntitle: Faults\nfacts: [FACT-008]\n---\n')
    write_twin()
    project.edit("src/jobs.py", "LIMIT = 5", "LIMIT = 6")
