"""`kb-lsp context`."""

import pytest

from tests.repo import Repo, anchored
from tests.support import cli, cli_json, write, write_fact


def card(number, facts="", more="status: active"):
    return write(f"cards/{number:03}-x.md", f'---\nid: "{number:03}"\ntitle: Task\n{more}\nfacts: [{facts}]\n---\n')


def test_the_cards_facts_come_first_then_the_files_then_recall(home):
    repo = Repo()
    write_fact(1, statement="Zebras sleep standing up.")
    anchored(2, f"{repo.first} (src/jobs.py:6)")
    anchored(3, f"{repo.first} (src/jobs.py:3)")
    write_fact(4)
    card(7, "FACT-003")
    repo.edit("< LIMIT", "<= LIMIT")
    result = cli_json("context", "--card=7", "--file=src", "--text=how zebras sleep", cwd=repo.top)
    assert (result["card"], result["omitted"]) == ("007", 0)
    assert [(fact["id"], fact["standing"], fact["why"]) for fact in result["facts"]] == [
        ("FACT-003", "fresh", "on the card"),
        ("FACT-002", "stale", 'anchored in "src"'),
        ("FACT-001", "asserted", "related to the task"),
    ]


def test_a_replaced_fact_gives_way_to_its_successor(home):
    write_fact(1, statement="The moon is cheese.")
    write_fact(2, statement="It is rock.")
    cli("supersede", "1", "--by=2", "--reason=We went")
    card(7, "FACT-001")
    assert [(fact["id"], fact["statement"]) for fact in cli_json("context")["facts"]] == [
        ("FACT-001", None),
        ("FACT-002", "It is rock."),
    ]
    assert "cheese" not in cli("context", "--text=the moon is cheese").stdout


def test_the_budget_cuts_at_whole_facts_and_counts_the_rest(home):
    for number in range(1, 11):
        write_fact(number, statement="Long. " * 200 if number == 1 else None)
    card(7, ", ".join(f"FACT-{number:03}" for number in range(1, 11)))
    text, result = cli("context", "--budget=200").stdout, cli_json("context", "--budget=200")
    assert len(text) <= 200 and text.endswith('holds."\nLeft out for room: 7 facts.\n')
    assert ([fact["id"] for fact in result["facts"]], result["omitted"]) == (["FACT-002", "FACT-003", "FACT-004"], 7)
    assert "negative" in cli("context", "--budget=-1", status=2).stderr


def test_a_fact_that_can_not_be_read_is_named_and_not_stated(home):
    write_fact(1, confidence="[invalidated")
    card(7, "FACT-001")
    done = cli("context")
    assert done.stdout == "" and "FACT-001 is left out" in done.stderr


@pytest.mark.parametrize(
    ("variable", "branch", "here", "expected"),
    [
        ("3", "002-fix", True, "003"),
        ("", "feature/2-fix", True, "002"),
        ("", "3.1.x", True, "001"),
        ("", "404-no-such-card", True, "001"),
        ("", "main", False, None),
    ],
)
def test_the_current_card(home, monkeypatch, variable, branch, here, expected):
    repo = Repo()
    repo.git("checkout", "-qB", branch)
    write_fact(1)
    card(1, more="status: active\nrepo: ~/project" if here else "status: active")
    card(2)
    card(3, more="status: done")
    monkeypatch.setenv("KB_LSP_CARD", variable)
    assert cli_json("context", cwd=repo.top / "src")["card"] == expected


def test_blank_arguments_are_absent_and_a_mistyped_file_is_noted(home):
    repo = Repo()
    anchored(1, f"{repo.first} (src/jobs.py:6)")
    write_fact(2, statement="Zebras.", title="Zebras")
    card(7, "FACT-002")
    assert cli_json("context", "--card=", "--text= ", "--file=", cwd=repo.top) == cli_json("context", cwd=repo.top)
    assert 'no file or folder "src/job.py"' in cli("context", "--file=src/job.py", cwd=repo.top).stderr


def test_a_named_card_that_is_not_there_is_refused(sample, monkeypatch):
    monkeypatch.setenv("KB_LSP_CARD", "404")
    assert "KB_LSP_CARD is 404" in cli("context", status=1).stderr
