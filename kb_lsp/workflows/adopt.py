"""Making a fact of a note in the facts folder that has no ID."""

import os
from datetime import date

from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import quote, set_field
from kb_lsp.syntax.fact import ASSERTED, Fact
from kb_lsp.syntax.ids import fact_id, parse_id
from kb_lsp.syntax.sections import STATEMENT, parse_sections, sections_named
from kb_lsp.syntax.text import apply_edits, differences, insert
from kb_lsp.workflows.naming import slugify
from kb_lsp.workflows.plan import Change, Move, Named, Plan, Refusal, Step


def adopt(library: Library, doc: Document, today: date) -> Plan[Named]:
    """Adds what a fact must have, and changes nothing else. Its first paragraph starts the Statement."""
    if doc.unreadable or (doc.fence and doc.front.problem):
        raise Refusal(f"{doc.name} can't be read as it is. Mend it first.")
    own = parse_id(doc.front.text("id"))
    number = own if own is not None and not library.files(own) else next(library.next_numbers())
    heading = next((block.title for block in doc.blocks if block.level == 1), "")
    title = doc.front.text("title") or heading or Fact(doc).title.capitalize()
    after = doc
    for key, value in {"id": fact_id(number), "title": quote(title), "confidence": ASSERTED, "created": today}.items():
        if key == "id" or not after.front.text(key):
            after = after.with_text(apply_edits(after.text, [set_field(after, key, str(value))]))
    end = next((section.heading.start for section in after.view(parse_sections)), len(after.text))
    first = next((block for block in after.blocks if block.kind == "paragraph" and block.span.start < end), None)
    if first and not sections_named(after, STATEMENT):
        edit = insert(after.lines.around(first.span.start).start, f"## {STATEMENT}{after.newline * 2}")
        after = after.with_text(apply_edits(after.text, [edit]))
    path = os.path.join(library.layout.facts, f"{fact_id(number)}-{slugify(doc.name[: -len('.md')])}.md")
    steps: list[Step] = [Change(doc, differences(doc.text, after.text)), Move(doc.path, path)]
    notes = ["Links to its old name are yours to change."]
    return Plan(f"{doc.name} is now {fact_id(number)}.", Named(id=fact_id(number), path=path), steps, notes)
