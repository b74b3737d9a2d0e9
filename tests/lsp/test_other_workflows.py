import frontmatter

from tests.support import AUTH, CARD, TODAY, fact_path, fact_text, found, read, write, write_fact


async def test_create_from_prompts_on_a_card(editor, sample):
    card = editor.open(sample / CARD)
    result = await editor.command("kb.createFact", {"uri": card.as_uri()}, "Queues drop old jobs. Always.", ...)
    fact = frontmatter.load(result["path"])
    assert (fact["id"], fact["title"], fact["confirmed"]) == ("FACT-009", "Queues drop old jobs", None)
    assert "FACT-009" in frontmatter.load(card)["facts"]


async def test_create_from_a_selection_in_a_card_moves_the_words(any_editor, sample):
    editor = any_editor
    card = editor.open(sample / CARD)
    editor.append(card, "\n🔥 Note: exports run at night. Good.\n")
    await editor.act(card, "exports run at night.", "Create fact", "Exports", select=True)
    assert read(card).endswith("🔥 Note: → FACT-009 Good.\n")
    assert "FACT-009" in frontmatter.load(card)["facts"]
    assert "exports run at night." in read(fact_path(9))


async def test_create_from_a_dangling_citation_takes_its_id(editor, sample):
    spike = editor.open(sample / AUTH)
    await editor.act(spike, "FACT-099", "Create fact", "Exports run at night.", ...)
    assert frontmatter.load(fact_path(99))["refs"] == [{"spike": f"~/{AUTH}"}, {"card": "007"}]
    await editor.sees(spike, "unknown-fact", present=False)

    write_fact(30, [31])
    assert await editor.command("kb.createFact", {"id": "FACT-031", "dependsOn": ["FACT-030"]}) is None
    assert "cycle" in editor.messages[-1]


async def test_selected_code_becomes_the_anchor(editor):
    write("project/.git/config", "")
    code = editor.open(write("project/my src/a.py", "x = 1\ndef f():\n    return 2\n"), language="python")
    await editor.act(code, "def f():\n    return 2\n", "Create fact", "Two comes back.", ..., select=True)
    fact = frontmatter.load(fact_path(9))
    assert fact["confidence"] == "validated"
    assert "## Evidence\n\n`my src/a.py:2-3`" in fact.content


async def test_validate_split_and_renumber(editor, sample):
    fact = editor.open(fact_path(4))
    await editor.act(fact, "Reported", "Validate fact", "test_two_invoices")
    assert "Reported by the support team.\n\ntest_two_invoices\n" in read(fact)
    assert frontmatter.load(fact)["confirmed"] == TODAY

    editor.replace(fact, "calendar month.\n", "calendar month.\n\nDowngrades wait.\n")
    await editor.act(fact, "Downgrades", "Split fact", "Downgrades are late")
    assert "Downgrades" not in read(fact)
    assert frontmatter.load(fact_path(9))["title"] == "Downgrades are late"

    twin = editor.open(write("facts/FACT-001-twin.md", fact_text(1)))
    editor.append(twin, "Typed.\n")
    await editor.act(twin, "Claim 1 holds", "Renumber fact")
    assert read(fact_path(10)) == fact_text(10).replace("Claim 10", "Claim 1") + "Typed.\n"
    assert not twin.exists()
    await editor.sees(fact_path(1), "duplicate-id", present=False)


async def test_each_workflow_in_a_client_that_cannot_prompt(start, sample):
    editor = await start(prompts=False)
    await editor.command("kb.createFact", {})
    assert {code for code, _ in found(fact_path(9))} == {"missing-field", "missing-statement"}
    await editor.command("kb.validateFact", {"id": "FACT-007"})
    assert [each.uri for each in editor.client.shown_documents] == [fact_path(9).as_uri(), fact_path(7).as_uri()]
    assert frontmatter.load(fact_path(7))["confidence"] == "asserted"
    fact_path(7).write_text(read(fact_path(7)).replace("## Evidence\n", "## Evidence\n\ntest_x\n"))
    await editor.command("kb.validateFact", {"id": "FACT-007"})
    assert frontmatter.load(fact_path(7))["confidence"] == "validated"
    write_fact(20, statement="One.\n\nTwo.")
    assert (await editor.command("kb.splitFact", {"id": "FACT-020"}))["created"][0]["id"] == "FACT-021"


async def test_a_file_changed_on_disk_under_unsaved_typing_is_not_written(editor, sample):
    fact = editor.open(fact_path(5))
    editor.append(fact, "Mine.\n")
    await editor.hover(fact, "FACT-005")
    fact.write_bytes(theirs := fact.read_bytes() + b"Theirs.\n")
    assert await editor.command("kb.invalidateFact", {"id": "FACT-005", "reason": "x"}) is None
    assert "changed on disk" in editor.messages[-1]
    assert fact.read_bytes() == theirs
