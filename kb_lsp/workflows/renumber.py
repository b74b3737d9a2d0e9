"""Moving a fact to a free ID, when two machines both took one number."""

import os

from kb_lsp.library.library import Library
from kb_lsp.syntax.card import listed_facts
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import Mention, fact_id, link_around, slug_in_name
from kb_lsp.syntax.text import Edit, apply_edits
from kb_lsp.syntax.writing import set_field
from kb_lsp.workflows.cards import add_to_card
from kb_lsp.workflows.naming import slugify
from kb_lsp.workflows.plan import Create, Plan, Refusal, Remove, change, check_editable
from kb_lsp.workflows.rename import links_to

_MAX_LISTED = 10


def renumber(library: Library, doc: Document) -> Plan:
    """Writes the fact under its new ID, moves the citations, and removes the old file last."""
    old = doc.number
    if old is None or doc.path not in library.files(old):
        raise Refusal(f"{doc.name} is not a fact in the library.")
    check_editable(doc)
    if library.source.is_link(doc.path):
        raise Refusal(f"{doc.name} is a symlink, which a new file would replace. Put the file itself here first.")
    twin = _twin(library, doc)
    new = library.entries[twin].number or 0 if twin else next(library.next_numbers())
    path = twin or os.path.join(library.layout.facts, _name(doc, new))
    plan = Plan(f"{doc.name} is now {fact_id(new)}.")
    if twin is None:
        plan.steps.append(Create(path, _renumbered(doc, new), doc.encoding, like=doc.path))

    rivals = [library.document(other) for other in library.files(old) if other != doc.path]
    own, theirs = _sources(library, doc), {source for rival in rivals for source in _sources(library, rival)}
    rewritten: list[str] = []
    ambiguous: list[dict[str, object]] = []
    for other in map(library.document, sorted(library.citing(old))):
        mine = {span.start: span for span in links_to(other, doc.name)}
        claimed = {span.start for rival in rivals for span in links_to(other, rival.name)}
        edits, unsure = [], []
        for mention in (mention for mention in other.citations if mention.number == old):
            at = mention.span.start
            if at in mine and at not in claimed:
                edits.append(Edit(mine[at], os.path.basename(path)[: -len(".md")]))
            elif (link := link_around(other.text, mention.span)) and any(map(link.holds, claimed)):
                unsure += [mention] * any(map(link.holds, mine))
            elif not rivals or other.path in own - theirs or any(map(link.holds, mine)):
                edits.append(Edit(mention.span, fact_id(new)))
            elif other.path not in theirs - own:
                unsure.append(mention)
        try:
            steps = [change(other, edits)] if edits else []
            if other.path in own & theirs and (listed := [m for m in listed_facts(other) if m in unsure]):
                # A card that both facts name lists both.
                plan.steps += [] if steps else add_to_card(other, {new: path})
                unsure = [mention for mention in unsure if mention not in listed]
            plan.steps += steps
            rewritten += [other.path] * bool(steps)
        except Refusal as refusal:
            plan.notes.append(str(refusal))
            unsure = [mention for mention in other.citations if mention.number == old]
        ambiguous += [_place(other, mention) for mention in unsure]
    plan.steps.append(Remove(doc))
    if ambiguous:
        places = [f"{library.layout.display(str(each['path']))}:{each['line']}" for each in ambiguous[:_MAX_LISTED]]
        more = f" and {len(ambiguous) - _MAX_LISTED} more" if len(ambiguous) > _MAX_LISTED else ""
        plan.notes.append(f"These still cite {fact_id(old)}, and could mean either: {', '.join(places)}{more}.")
    plan.result = {"id": fact_id(new), "path": path, "old_id": fact_id(old), "old_path": doc.path}
    plan.result |= {"rewritten": rewritten, "ambiguous": ambiguous}
    return plan


def _name(doc: Document, number: int) -> str:
    return f"{fact_id(number)}-{slug_in_name(doc.name) or slugify(Fact(doc).title)}.md"


def _renumbered(doc: Document, number: int) -> str:
    return apply_edits(doc.text, [set_field(doc, "id", fact_id(number))])


def _twin(library: Library, doc: Document) -> str | None:
    """The new file that an interrupted run left."""
    for number in reversed(library.numbers_between((doc.number or 0) + 1, library.numbers[-1])):
        for path in library.files(number):
            is_named = path.endswith(_name(doc, number))
            if is_named and library.source.read(path, doc.kind).text == _renumbered(doc, number):
                return path
    return None


def _sources(library: Library, doc: Document) -> set[str]:
    """The spikes and cards that a fact's `refs` name."""
    summary = library.summary(doc.path)
    spikes = filter(None, map(library.spike, summary.spikes))
    return {*spikes, *(path for card in summary.cards for path in library.cards(card))}


def _place(doc: Document, mention: Mention) -> dict[str, object]:
    return {"path": doc.path, "line": doc.lines.number(mention.span.start) + 1}
