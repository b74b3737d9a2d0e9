"""Renumber fact."""

from typing import Annotated, NamedTuple

from kb_lsp.commands.base.arguments import Option, Place
from kb_lsp.commands.base.call import Call, Choice
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import fact_meant, file_named
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import Span
from kb_lsp.workflows import renumber as workflow
from kb_lsp.workflows.plan import the_fact


class Renumber(NamedTuple):
    place: Annotated[Place | None, Option(metavar="PATH", positional=True, required=True, parse=file_named)] = None
    id: str | None = None


@command("kb.renumberFact", title="Renumber fact", writes=True)
async def renumber(call: Call, args: Renumber) -> workflow.Renumbered:
    """Move one of two facts that share an ID to a free one.

    Citations that provably mean it are rewritten, and the ambiguous rest are listed.
    """
    number, path = await fact_meant(call, args.id, args.place)
    files = call.library.files(number)
    if path is None and len(files) > 1 and call.can_prompt:
        choices = [Choice(call.library.layout.display(each), call.library.summary(each).title) for each in files]
        path = files[await call.pick(f"Which {fact_id(number)} gets a new ID?", choices)]
    chosen = the_fact(call.library, number, path).doc.path
    was_open = chosen in call.library.buffers
    result = await call.write(lambda library: workflow.renumber(library, library.document(chosen)))
    if was_open and not call.dry_run:
        await call.show(call.library.document(result["path"]), Span(0, 0))
    return result
