"""What rests on a fact."""

from kb_lsp.commands.base.call import Call, Choice
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.showing import Line, go_to_one, lines_of
from kb_lsp.commands.base.targets import OneFact, fact_meant
from kb_lsp.features.navigation import declarations
from kb_lsp.features.symbols import name_of
from kb_lsp.syntax.ids import fact_id


@command("kb.showDependents")
async def show_dependents(call: Call, args: OneFact) -> list[Line]:
    """Go to one of the facts that rest directly on a fact."""
    number, _ = await fact_meant(call, args.id, args.place)
    library = call.library
    places = [place for other in library.dependents(number) for place in declarations(library, other)]
    standings = await call.standings([doc.path for doc, _ in places])
    places = [place for place in places if place.doc.path in standings]
    choices = [Choice(name_of(doc.path, library), standings[doc.path].label) for doc, _ in places]
    await go_to_one(call, f"What rests on {fact_id(number)}", places, choices)
    return lines_of(places)
