import frontmatter
from lsprotocol import types

from benchmarks.make_library import make_library
from tests.support import AUTH, CARD, PAYMENT, fact_path, read, write, write_fact


async def test_inlay_hints(any_editor, sample):
    editor = any_editor
    spike = editor.open(write("spikes/x.md", "🔥 FACT-002, [[FACT-004-x|y]] `FACT-006` FACT-404 <!-- FACT-001 -->"))
    await editor.command("kb.show", {"id": "FACT-002"})  # which waits for its verdict
    params = types.InlayHintParams(editor.name(spike), editor.range(spike, editor.text(spike)))
    hints = await editor.client.text_document_inlay_hint_async(params)
    assert [(editor.text(spike)[: editor.offset(spike, hint.position)][-4:], hint.label) for hint in hints] == [
        ("-002", "[unwatched] A billing cycle cannot be edited"),
        ("|y]]", "[asserted] An upgrade month yields two invoices"),
        ("006`", "[invalidated] A login lasts thirty days"),
    ]


async def test_highlights_and_definitions_of_labels_spikes_and_cards(editor, sample):
    spike, fact, card = (editor.open(path) for path in (sample / AUTH, fact_path(1), sample / CARD))
    for text, lines in (("FACT-001", [9, 18]), ("A1].", [15, 20])):
        found = await editor.client.text_document_document_highlight_async(
            types.DocumentHighlightParams(**editor.at(spike, text))
        )
        assert [each.range.start.line for each in found] == lines
    assert await editor.definition(spike, "A1].") == [(spike, "A1")]
    for path, text, wanted in [
        (spike, "007", card),
        (fact, '"007"', card),
        (fact, "~/.k", spike),
        (card, "~/.k", spike),
    ]:
        assert await editor.definition(path, text) == [(wanted, "")]


async def test_a_facts_lenses_open_its_citations_and_dependents(editor, sample):
    reason = (await editor.command("kb.show", {"id": "FACT-003"}))["standing_reason"]
    lenses = await editor.lenses(editor.open(fact_path(3)))
    assert lenses.pop(f"⚠ unwatched: {reason}").command == "kb.validateFact"
    assert list(lenses) == ["Cited by 1 fact, 1 spike, 1 card", "1 dependent"]
    for lens, answers, wanted in zip(
        lenses.values(), (["002-payment"], []), (sample / PAYMENT, fact_path(4)), strict=True
    ):
        await editor.command(lens.command, lens.arguments[0], *answers)
        assert editor.client.shown_documents[-1].uri == wanted.as_uri()


async def test_symbols(editor, sample):
    for query, wanted in {"FACT-005": [5], "5": [5], "cycle edited": [2], "clojure": [8, 1], "zebra": []}.items():
        found = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams(query))
        assert [each.location.uri for each in found] == [fact_path(number).as_uri() for number in wanted]
    params = types.DocumentSymbolParams(editor.name(editor.open(sample / PAYMENT)))
    assert [each.name for each in await editor.client.text_document_document_symbol_async(params)] == [
        "TH-2 Refunds stay in their cycle",
        "Payment webhooks may arrive more than once.",
    ]


async def test_call_hierarchy_is_the_dependency_graph(editor, sample):
    client, spike = editor.client, editor.open(sample / PAYMENT)
    (item,) = await client.text_document_prepare_call_hierarchy_async(
        types.CallHierarchyPrepareParams(**editor.at(spike, "FACT-003"))
    )
    (above,) = await client.call_hierarchy_incoming_calls_async(types.CallHierarchyIncomingCallsParams(item))
    (below,) = await client.call_hierarchy_outgoing_calls_async(types.CallHierarchyOutgoingCallsParams(item))
    assert (above.from_.name[:8], editor.under(fact_path(4), above.from_ranges[0])) == ("FACT-004", "FACT-003")
    assert (below.to.name[:8], editor.under(fact_path(3), below.from_ranges[0])) == ("FACT-002", "FACT-002")
    graph = await editor.command("kb.graph", {"id": "FACT-003"})
    assert graph["edges"] == [{"from": "FACT-003", "to": "FACT-002"}, {"from": "FACT-004", "to": "FACT-003"}]


async def test_rename_changes_the_title_the_slug_and_the_links(editor, sample):
    spike = editor.open(sample / PAYMENT)
    where = editor.at(spike, "FACT-005")
    prepared = await editor.client.text_document_prepare_rename_async(types.PrepareRenameParams(**where))
    assert prepared.placeholder == "O mês fecha no 5º dia útil"
    await editor.client.text_document_rename_async(types.RenameParams(new_name='Close: day "5"', **where))
    assert fact_path(5).name == "FACT-005-close-day-5.md"
    assert frontmatter.load(fact_path(5))["title"] == 'Close: day "5"'
    assert "[[FACT-005-close-day-5|fechamento]]" in read(spike)
    nowhere = types.PrepareRenameParams(**editor.at(spike, "Payment flow"))
    assert await editor.client.text_document_prepare_rename_async(nowhere) is None


async def test_ids_in_source_and_commit_messages(editor, sample):
    for name, language in (("a.rs", "rust"), ("COMMIT_EDITMSG", "gitcommit")):
        path = editor.open(write(f"project/{name}", "// FACT-002\nfn f() -> "), language=language)
        assert "A billing cycle" in await editor.hover(path, "FACT-002")
        assert await editor.definition(path, "FACT-002") == [(fact_path(2), "FACT-002")]
        assert (await editor.hover(path, "fn f"), await editor.complete(path, trigger=" ")) == (None, [])
        editor.append(path, "// FACT-lazy")
        assert [item.text_edit.new_text for item in await editor.complete(path)] == ["FACT-008"]
    assert editor.client.diagnostics == {}


async def test_long_work_shows_progress(start, home):
    make_library(home, 2500)
    editor = await start()
    editor.open(write_fact(9000))
    reports = editor.client.progress_reports
    await editor.until(lambda: any(each[-1].kind == "end" for each in reports.values() if each))
    assert next(iter(reports.values()))[0].message.startswith("Reading the library")
