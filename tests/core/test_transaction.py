"""Workflows compose: each plan sees the ones before it, and the whole is one step a file."""

import frontmatter
import pytest

from kb_lsp.workflows.create import Draft, create
from kb_lsp.workflows.invalidate import invalidate
from kb_lsp.workflows.plan import Change, Create, Move, Refusal, the_fact
from kb_lsp.workflows.rename import retitle
from kb_lsp.workflows.renumber import renumber
from kb_lsp.workflows.transaction import Transaction
from tests.support import (
    CARD,
    PAYMENT,
    TODAY,
    changed,
    cli_json,
    fact_path,
    fact_text,
    load,
    read,
    run,
    snapshot,
    write,
)


def composed(*planners):
    def planner(library):
        with Transaction(library) as transaction:
            return transaction.plan("", [transaction.take(each(library)) for each in planners])

    return planner


def new(title, **more):
    return lambda library: create(library, Draft(title, f"{title} holds.", cards=("007",), **more), TODAY)


def test_two_new_facts_take_two_ids_and_one_edit_to_their_card(sample):
    plan = run(composed(new("One"), new("Two", depends_on=(9,))))
    assert [each["id"] for each in plan.result] == ["FACT-009", "FACT-010"]
    assert [type(step) for step in plan.steps] == [Create, Create, Change]
    assert frontmatter.load(sample / CARD)["facts"] == ["FACT-001", "FACT-006", "FACT-009", "FACT-010"]


def test_a_new_fact_that_is_then_changed_and_renamed_is_written_once(sample):
    plan = run(
        composed(
            new("One"),
            lambda library: retitle(library, the_fact(library, 9), "Other"),
            lambda library: invalidate(library, 9, "Wrong", TODAY),
        )
    )
    assert [(type(step), step.path) for step in plan.steps] == [
        (Create, str(fact_path(9))),
        (Change, str(sample / CARD)),
    ]
    fact = frontmatter.load(fact_path(9))
    assert (fact_path(9).name, fact["title"], fact["confidence"]) == ("FACT-009-other.md", "Other", "invalidated")


def test_a_change_after_a_move_is_made_before_it(sample):
    plan = run(
        composed(
            lambda library: retitle(library, the_fact(library, 5), "Close"),
            lambda library: invalidate(library, 5, "Wrong", TODAY),
        )
    )
    assert [type(step) for step in plan.steps] == [Change, Change, Move]
    assert "**Reason:** Wrong" in read(sample / ".knowledge/facts/FACT-005-close.md")
    assert "[[FACT-005-close|" in read(sample / PAYMENT)


def test_the_library_is_put_back_even_after_a_refusal(sample):
    library, before = load().library, snapshot()

    def known():
        return {path: (library.document(path).text, library.summary(path)) for path in library.known_paths}

    was = known()
    planner = composed(
        new("One"), lambda library: renumber(library, the_fact(library, 2).doc), lambda library: the_fact(library, 404)
    )
    with pytest.raises(Refusal):
        planner(library)
    assert (known(), library.buffers, next(library.next_numbers()), library.dependents(2)) == (was, {}, 9, [3])
    assert changed(before) == set()


def test_a_shared_card_that_both_twins_name_gets_its_link_rewritten_and_the_new_id():
    write("facts/FACT-042-ours.md", fact_text(42, refs='{card: "1"}'))
    theirs = write("facts/FACT-042-theirs.md", fact_text(42, refs='{card: "1"}'))
    card = write(".knowledge/cards/1.md", "---\nfacts: [FACT-042]\n---\nSee [[FACT-042-theirs]].\n")
    cli_json("renumber", theirs)
    assert read(card) == "---\nfacts: [FACT-042, FACT-043]\n---\nSee [[FACT-043-theirs]].\n"
