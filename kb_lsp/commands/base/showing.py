"""Ways in which several commands show things in an editor."""

import os
from typing import TypedDict

from kb_lsp.commands.base.call import MAX_CHOICES, Call, Choice
from kb_lsp.commands.base.hits import Found
from kb_lsp.features.contrast import contrast
from kb_lsp.features.navigation import Location
from kb_lsp.library.library import Library
from kb_lsp.storage.places import library_cache, save_cache
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.text import Span, one_line


class Line(TypedDict):
    path: str
    line: int
    text: str


def lines_of(places: list[Location]) -> list[Line]:
    lines = ((doc, doc.lines.number(span.start)) for doc, span in places)
    return [Line(path=doc.path, line=at + 1, text=one_line(doc.lines.span(at).of(doc.text), 200)) for doc, at in lines]


async def go_to_one(call: Call, prompt: str, places: list[Location], choices: list[Choice]) -> None:
    """Opens the one place, or the one that the user picks. Where nobody can be asked, it lists them."""
    if not places:
        call.tell(f"{prompt}: nothing.")
    elif len(places) == 1 or call.can_prompt:
        await call.show(*places[await call.pick(prompt, choices[:MAX_CHOICES]) if len(places) > 1 else 0])
    else:
        call.tell(f"{prompt}: {'; '.join(choice.label for choice in choices[:20])}")


async def show_text(call: Call, name: str, text: str) -> None:
    """Shows text through a file in the cache, which any editor can open."""
    path = os.path.join(library_cache(call.library.layout.root), name)
    save_cache(path, text.encode(errors="replace"))
    await call.show(Document(path, text, Kind.OTHER), Span(0, 0))


def hit_choice(hit: Found, library: Library, why: str = "") -> Choice:
    """`why` it was found is given in place of its score."""
    title, score = one_line(hit["title"], 100), why or f"{hit['score']:.2f}"
    if hit["id"] is None:
        return Choice(title, f"spike, {score}")
    statement = library.summary(hit["path"]).statement if hit["path"] in library else ""
    return Choice(f"{hit['id']} {title}", f"{hit['standing'] or 'missing'}, {score}: {one_line(statement, 70)}")


def side_by_side(heading: str, statements: dict[str, str]) -> str:
    """A prompt that shows two Statements, each after its name, with their differing words marked."""
    lines = zip(statements, contrast(*statements.values()), strict=True)
    return "\n".join([heading, *(f"{name}: {text}" for name, text in lines)])


def in_words(hit: Found) -> str:
    """A related fact, for a message."""
    return f"{hit['id']} {one_line(hit['title'], 100)} ({hit['standing'] or 'missing'})"
