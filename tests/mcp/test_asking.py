"""A person's yes, in both forms that elicitation has."""

from mcp import types

from tests.mcp.agent import connected, either_protocol
from tests.support import AUTH, changed, read, snapshot, write

THEOREM = {"place": "001-auth-investigation.md:A1", "force": True}
YES = types.ElicitResult(action="accept", content={"yes": True})


class Person:
    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        reply = self.replies.pop(0)
        return reply() if callable(reply) else reply


@either_protocol
async def test_only_the_persons_yes_promotes(sample, mode):
    noes = [types.ElicitResult(action=action) for action in ("decline", "cancel", "accept")]
    noes.append(types.ElicitResult(action="accept", content={"yes": False}))
    person, before = Person(*noes, YES), snapshot()
    async with connected(mode=mode, elicitation_callback=person) as agent:
        assert (await agent.call("promote", **THEOREM, dryRun=True))["diff"]
        assert person.asked == []
        for _ in noes:
            assert (await agent.error("promote", **THEOREM, confirmed=True)).startswith("The user did not say yes.")
        assert not changed(before)
        made = await agent.call("promote", **THEOREM)
    assert made["id"] in read(sample / AUTH)
    assert len(person.asked) == 5
    assert [line.split()[0] for line in person.asked[0].splitlines()] == ["Theorem:", "Anchor:", "Is"]


@either_protocol
async def test_a_yes_is_only_to_the_words_that_were_shown(sample, mode):
    def reword():
        words = person.asked[0].splitlines()[0].split()[2]
        head, mark, tail = read(sample / AUTH).partition("A1")
        write(AUTH, head + mark + tail.replace(words, "zebra", 1))
        return YES

    person = Person(reword, types.ElicitResult(action="decline"))
    async with connected(mode=mode, elicitation_callback=person) as agent:
        before = snapshot()
        assert "did not say yes" in await agent.error("promote", **THEOREM)
    assert ["zebra" in text for text in person.asked] == [False, True]
    assert changed(before) == {sample / AUTH}


async def test_invalidating_what_others_rest_on_asks_unless_told_not_to(sample):
    person = Person(types.ElicitResult(action="decline"))
    async with connected(elicitation_callback=person) as agent:
        assert "did not say yes" in await agent.error("invalidate", id="2", reason="R")
        assert (await agent.call("invalidate", id="2", reason="R", yes=True))["cascade"]
    assert [text.splitlines()[-1] for text in person.asked] == ["Invalidate FACT-002?"]
