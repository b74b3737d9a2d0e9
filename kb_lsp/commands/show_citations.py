"""What cites a fact."""

from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import MAX_CHOICES, Call, Choice
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.showing import Line, go_to_one, lines_of
from kb_lsp.commands.base.targets import fact_meant
from kb_lsp.features.navigation import references
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import one_line


class ShowCitations(NamedTuple):
    id: str | None = None
    list: bool = False  # only return them, for a client with a list of its own
    place: Place | None = None


@command("kb.showCitations", title="Show what cites this fact")
async def show_citations(call: Call, args: ShowCitations) -> list[Line]:
    """Go to one of a fact's citations."""
    number, _ = await fact_meant(call, args.id, args.place)
    places = [place for place in references(call.library, number) if place.doc.number != number]
    if not args.list:
        choices = [
            Choice(
                f"{doc.name}:{doc.lines.number(span.start) + 1}",
                one_line(doc.lines.around(span.start).of(doc.text), 80),
            )
            for doc, span in places[:MAX_CHOICES]
        ]
        await go_to_one(call, f"What cites {fact_id(number)}", places, choices)
    return lines_of(places)
