"""The graph's depth and replacements."""

import pytest

from tests.support import cli, cli_json, dead_text, write, write_fact


def write_replaced(number, by, **fields):
    write(f"facts/FACT-{number:03}-claim.md", dead_text(number, **fields) + f"**Replaced by:** FACT-{by:03}\n")


def numbers(graph):
    return [int(node["id"][5:]) for node in graph["nodes"]]


def pairs(edges):
    return [(int(edge["from"][5:]), int(edge["to"][5:])) for edge in edges]


@pytest.fixture
def chain():
    """Each of 2 to 7 rests on the one before, and 8 is beside 4."""
    write_fact(1)
    for number in range(2, 8):
        write_fact(number, [number - 1])
    write_fact(8, [3])


@pytest.mark.parametrize(
    ("depth", "shown", "more"),
    [(0, [4], {4: 2}), (1, [3, 4, 5], {3: 1, 5: 1}), (3, [1, 2, 3, 4, 5, 6, 7], {})],
)
def test_the_depth_limits_both_directions_and_the_rest_is_counted(chain, depth, shown, more):
    graph = cli_json("graph", "4", "--depth", depth)
    assert (numbers(graph), graph["left_out"]) == (shown, 7 - len(shown))
    assert pairs(graph["edges"]) == [(each, each - 1) for each in shown[1:]]
    assert {int(node["id"][5:]): node["more"] for node in graph["nodes"] if "more" in node} == more


def test_what_was_left_out_is_told_apart_from_the_picture(chain):
    done = cli("graph", "4", "--depth=1")
    assert (done.stderr.strip(), "leaves" in done.stdout) == ("The depth leaves out 4 facts.", False)
    assert cli("graph", "4").stderr == ""


def test_a_fact_in_a_cycle_is_as_near_as_its_shorter_way():
    for number in range(1, 6):
        write_fact(number, [number % 5 + 1])
    assert numbers(cli_json("graph", "1", "--depth=1")) == [1, 2, 5]


def test_a_depth_needs_a_fact_and_is_not_negative(chain):
    assert "Give its ID" in cli("graph", "--depth=1", status=1).stderr
    assert "0 or more" in cli("graph", "4", "--depth=-1", status=1).stderr


def test_replacements_add_facts_only_when_asked_for():
    write_replaced(1, by=2)
    write_replaced(2, by=3)
    write_fact(3)
    write_fact(4, [1])
    plain, wide = cli_json("graph", "4"), cli_json("graph", "4", "--replacements", "--depth=1")
    assert (numbers(plain), plain["replacements"], plain["left_out"]) == ([1, 4], [], 0)
    assert (numbers(wide), pairs(wide["replacements"])) == ([1, 2, 3, 4], [(1, 2), (2, 3)])
    assert wide["edges"] == plain["edges"]
    assert numbers(cli_json("graph", "3", "--replacements")) == [1, 2, 3]
    assert "  F001 -. replaced by .-> F002\n" in cli("graph").stdout
    assert '  "FACT-001" -> "FACT-002" [style=dashed, label="replaced by"];\n' in cli("graph", "--format=dot").stdout


def test_replacements_may_go_round_or_lead_nowhere():
    write_replaced(1, by=2)
    write_replaced(2, by=1)
    write_replaced(3, by=404)
    assert pairs(cli_json("graph", "1", "--replacements")["replacements"]) == [(1, 2), (2, 1)]
    assert [node["standing"] for node in cli_json("graph", "3", "--replacements")["nodes"]] == ["invalidated", None]


def test_a_dependent_counts_the_other_facts_that_it_rests_on(home):
    for number, depends in {1: [], 2: [], 3: [1, 2]}.items():
        write_fact(number, depends)
    assert {node["id"]: node.get("more") for node in cli_json("graph", "1")["nodes"]} == {
        "FACT-001": None,
        "FACT-003": 1,
    }
