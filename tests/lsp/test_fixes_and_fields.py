from lsprotocol import types

from tests.support import AUTH, TODAY, UPGRADES, fact_path, found, read, write, write_fact


async def test_quick_fixes_edit_the_buffer_or_another_file(any_editor, sample):
    editor = any_editor
    card = editor.open(sample / UPGRADES)
    await editor.sees(card, "copied-fact-content")
    await editor.act(card, editor.found(card)[0][1], "Replace with → FACT-002")
    await editor.sees(card, "copied-fact-content", present=False)

    fact = editor.open(fact_path(4))
    await editor.act(fact, '"010"', "Add FACT-004 to 010-prorate-upgrades.md")
    assert all(text in read(card) for text in ("FACT-004", "→ FACT-002"))
    await editor.sees(fact, "missing-from-card", present=False)

    spike = editor.open(sample / AUTH)
    editor.replace(spike, "FACT-099", "FACT-020")
    assert "Change to FACT-002: A billing cycle cannot be edited" in await editor.actions(spike, "FACT-020")


async def test_fix_all_applies_only_what_is_safe(editor):
    path = editor.open(write_fact(20, confidence="Asserted", confirmed="2026/3/2", tags="a, b", created="03/04/2026"))
    (action,) = (await editor.actions(path, "---", only=[types.CodeActionKind.SourceFixAll])).values()
    editor.apply(action.edit)
    assert "confidence: asserted\ncreated: 03/04/2026\nconfirmed: 2026-03-02\ntags: [a, b]\n" in editor.text(path)


async def test_a_reworded_fact_is_looked_for_in_closed_files(editor):
    sentence = "Every export runs inside one long database transaction."
    spike = write("spikes/x.md", sentence)
    fact = editor.open(fact_path(4))
    await editor.sees(fact, "missing-from-card")
    editor.replace(fact, editor.text(fact).split("## Statement\n\n")[1].split("\n")[0], sentence)
    editor.save(fact)
    await editor.sees(spike, "copied-fact-content")


async def test_front_matter_completion(editor, sample):
    path = editor.open(sample / ".knowledge/facts/FACT-020-x.md", "---\nid: FACT-020\n\n---\n")
    await editor.sees(fact_path(7), "invalidated-dependency")
    for typed, wanted in {
        "con": ["confidence: ", "confirmed: "],
        "confidence: ": ["asserted", "validated", "invalidated"],
        "created: ": [str(TODAY)],
        "tags: [auth, b": ["billing"],
        "refs:\n  - c": ["card: ", "commit: "],
        "refs:\n  - spike: pay": ["~/.knowledge/spikes/002-payment-flow.md"],
        "refs:\n  - card: ": ['"010"', '"007"', '"003"'],
        "title: a": [],
    }.items():
        editor.splice(path, 0, len(editor.text(path)), f"---\nid: FACT-020\n{typed}\n---\n")
        assert [item.text_edit.new_text for item in await editor.complete(path, f"020\n{typed}")] == wanted
    editor.append(path, "## Notes\n## ")
    assert [item.label for item in await editor.complete(path)][:3] == ["## Statement", "## Evidence", "## Depends on"]


async def test_the_snippet_in_an_empty_fact_is_a_fact_to_fill_in(editor):
    path = editor.open(write("facts/FACT-020-x.md", ""))
    (item,) = await editor.complete(path)
    path.write_text(item.text_edit.new_text.replace("TODO", "A claim"))
    assert "id: FACT-020" in read(path)
    assert found(path) == []


async def test_front_matter_hover(editor):
    fact = editor.open(fact_path(1))
    assert "last checked" in await editor.hover(fact, "confirmed")
    assert "anchored" in await editor.hover(fact, "validated")
    assert "Fix sign-outs during checkout" in await editor.hover(fact, '"007"')
    assert "Why are people signed out" in await editor.hover(fact, "~/.knowledge")
