"""The step that Create and Promote share: looking for related facts before writing."""

from collections.abc import Callable
from typing import Annotated

from kb_lsp.commands.base.anchors import Written, with_standing
from kb_lsp.commands.base.arguments import Option
from kb_lsp.commands.base.call import Call, Cancelled, Choice
from kb_lsp.commands.base.hits import Found, records
from kb_lsp.commands.base.showing import hit_choice, in_words, open_hit
from kb_lsp.library.library import Library
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import related_to
from kb_lsp.workflows.plan import Named, Plan, Refusal

Force = Annotated[bool, Option("Go on even if related facts exist.")]


class RelatedFacts(Refusal):
    def __init__(self, hits: list[Found]) -> None:
        names = ", ".join(hit["id"] or "" for hit in hits)
        super().__init__(f"Related facts exist: {names}. Cite or update one, or add --force.")
        self.result = {"related": hits}


async def write_or_cite(
    call: Call,
    planner: Callable[[Library], Plan[Named]],
    cite: Callable[[Library, Hit], Plan[Named]] | None,
    title: str,
    statement: str,
    *,
    force: bool,
) -> Written:
    """Writes the new fact, unless the user would rather `cite` a related one.

    A rerun that only finishes an interrupted job does not look for related facts.
    """
    is_new = not force and statement.strip() and planner(call.library).creates
    hit = await _look_first(call, title, statement, can_cite=cite is not None) if is_new else None
    named = await call.write((lambda library: cite(library, hit)) if cite and hit else planner)
    await with_standing(call, [result := Written(id=named["id"], path=named["path"])])
    return result


async def _look_first(call: Call, title: str, statement: str, *, can_cite: bool) -> Hit | None:
    """Returns the related fact that the user chose to cite instead, if any."""
    try:
        hits = await call.search(related_to(title, statement))
    except Refusal as refusal:
        call.tell(f"Related facts could not be looked for. {refusal}", "warning")
        return None
    if not hits:
        return None
    rows = await records(call, hits)
    if not call.has_editor:
        raise RelatedFacts(rows)
    if not call.can_prompt:
        call.notes.append(f"It may repeat or contradict: {'; '.join(map(in_words, rows))}.")
        return None
    choices = [hit_choice(row, call.library) for row in rows]
    index = await call.pick("The library has related facts", [*choices, Choice("Create a new fact anyway")])
    if index == len(hits):
        return None
    if can_cite and await call.pick(choices[index].label, [Choice("Cite it instead"), Choice("Open it")]) == 0:
        return hits[index]
    await open_hit(call, hits[index])
    raise Cancelled
