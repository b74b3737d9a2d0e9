from lsprotocol import types

from tests.support import AUTH, CARD, PAYMENT, fact_path, write, write_fact


def ids(items):
    return [item.text_edit.new_text for item in items]


async def test_hover_shows_the_whole_fact(any_editor, sample):
    editor = any_editor
    spike = editor.open(sample / PAYMENT)
    await editor.references(spike, "FACT-003")
    text = await editor.hover(spike, "FACT-003")
    for part in ("Changing plan opens a new cycle", "validated", "created 2026-", "confirmed 2026-", "**Evidence:**"):
        assert part in text
    assert "FACT-002 A billing cycle cannot be edited" in text
    assert "Tags: billing" in text
    assert "Cited by 1 fact, 1 spike, 1 card" in text
    assert "O mês fecha" in await editor.hover(spike, "quinto-dia")
    assert await editor.hover(spike, "Payment flow") is None


async def test_an_invalidated_fact_leads_with_its_date_and_reason(editor, sample):
    text = await editor.hover(editor.open(sample / AUTH), "FACT-006")
    assert text.startswith("**Invalidated on 2026-04-09:** Logins now end after twelve idle hours.")


async def test_library_text_stays_text_in_a_hover(editor, sample):
    statement = "Run [it](command:evil) ![x](https://example.com/x.png) <img src=x> \\<b> `<i>` but `a_b` stays."
    write_fact(20, statement=statement, title='"<b>[x](y)</b>"')
    spike = editor.open(write("spikes/x.md", "FACT-020"))
    await editor.sees(spike, "unknown-fact", present=False)
    await editor.command("kb.applyFix", {"uri": spike.as_uri()})  # any write first looks at the disk
    from markdown_it import MarkdownIt

    html = MarkdownIt().render(await editor.hover(spike, "FACT-020"))
    assert not any(tag in html for tag in ("<a ", "<img", "<b>", "<i>"))
    assert "<code>a_b</code>" in html


async def test_definition_and_references(any_editor, sample):
    editor = any_editor
    spike = editor.open(sample / AUTH)
    editor.append(spike, "\n🔥 é [[FACT-006-logins-last-thirty-days]]\n")
    assert await editor.definition(spike, "logins-last") == [(fact_path(6), "FACT-006")]
    assert await editor.definition(spike, "FACT-099") == []
    places = await editor.references(spike, "logins-last")
    assert {text for _, text in places} == {"FACT-006"}
    archived = sample / ".work/cards/archive/003-login-lifetime.md"
    assert sorted(path for path, _ in places) == sorted([fact_path(7), spike, spike, sample / CARD, archived])
    assert (await editor.references(spike, "FACT-006", declaration=True))[0] == (fact_path(6), "FACT-006")


async def test_completion_by_number_and_by_words(any_editor, sample):
    editor = any_editor
    spike = editor.open(sample / AUTH)
    editor.append(spike, "\n🔥 FACT-")
    await editor.command("kb.show", {"id": "FACT-002"})  # which waits for its verdict
    items = await editor.complete(spike, trigger="-")
    assert ids(items) == [f"FACT-00{n}" for n in (1, 2, 3, 4, 5, 7, 8, 6)]
    assert items[-1].tags == (types.CompletionItemTag.Deprecated,)
    assert items[1].label == "FACT-002 A billing cycle cannot be edited"
    assert items[1].detail == "unwatched"
    assert "validated" in items[1].documentation.value
    assert "Once a billing cycle exists" in items[1].documentation.value

    editor.append(spike, "cycle bill")
    items = await editor.complete(spike)
    assert ids(items)[0] == "FACT-002"
    assert editor.under(spike, items[0].text_edit.range) == items[0].filter_text == "FACT-cycle bill"
    for typed, wanted in {"FACT-5": ["FACT-005"], "FACT-MES": ["FACT-005"], "FACT-002 ": [], "the fact-": []}.items():
        editor.append(spike, f"\n{typed}")
        assert ids(await editor.complete(spike, trigger=typed[-1])) == wanted
    editor.append(spike, "\nFACT-002 and FACT-005")
    assert ids(await editor.complete(spike)) == ["FACT-005"]
    for typed, rest, replaced in [("[[FACT-00", "1-x.md]]", "FACT-001-x"), ("a FACT-", "2026 was", "FACT-")]:
        editor.append(spike, f"\n{typed}{rest}")
        assert editor.under(spike, (await editor.complete(spike, typed))[0].text_edit.range) == replaced
    editor.append(spike, "\n[[FACT-002")
    assert ids(await editor.complete(spike)) == [fact_path(2).stem]


async def test_completion_where_only_facts_are_listed(editor, sample):
    card, fact = editor.open(sample / CARD), editor.open(fact_path(4))
    editor.replace(card, "  - FACT-006", "  - ")
    assert len(await editor.complete(card, "key one\n  - ", trigger=" ")) == 8
    editor.append(card, "\n- ")
    assert await editor.complete(card, trigger=" ") == []
    editor.append(fact, "- ")
    assert set(ids(await editor.complete(fact, trigger=" "))) == {f"FACT-00{n}" for n in (1, 2, 3, 5, 6, 7, 8)}


async def test_text_survives_unusual_line_separators(any_editor, sample):
    editor = any_editor
    spike = editor.open(write("spikes/odd.md", "a\u2028b\x85c\x0cd\r\n🔥 x\rlast"))
    editor.replace(spike, "x", "FACT-001")
    editor.replace(spike, "d", "FACT-777")
    assert "Token refresh" in await editor.hover(spike, "FACT-001")
    await editor.until(lambda: editor.found(spike) == [("unknown-fact", "FACT-777")])
