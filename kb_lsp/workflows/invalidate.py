"""Invalidating a fact."""

import re
from datetime import date

from kb_lsp.library.graph import reach
from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.fact import DEAD, Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import INVALIDATED, escape, sections_named
from kb_lsp.syntax.text import Edit, one_line
from kb_lsp.syntax.writing import append_to_section, set_field
from kb_lsp.workflows.plan import Plan, Refusal, change, check_text, the_fact

_MAX_INDENT = 12


def cascade_text(cascade: list[int]) -> str:
    return ", ".join(map(fact_id, cascade)) or "None"


def invalidate(library: Library, number: int, reason: str, today: date, path: str | None = None) -> Plan:
    """With no reason, that field is left for the user to fill in."""
    fact = the_fact(library, number, path)
    doc, name, cascade = fact.doc, fact_id(number), library.cascade(number)
    result: dict[str, object] = {"id": name, "path": doc.path, "cascade": list(map(fact_id, cascade))}
    check_text(reason)
    # On one line, a reason can't be mistaken for the next label.
    reason = escape("x " + " ".join(reason.split()))[2:]
    values = {"date": str(today), "reason": reason, "cascade": cascade_text(cascade)}
    edits = complete_invalidation(fact, values)
    if fact.is_dead and not edits:
        return Plan(f"{name} is already invalidated.", result)
    if not fact.is_dead:
        edits.insert(0, set_field(doc, "confidence", DEAD))
        if reason and fact.invalidation_text("reason") not in ("", reason):
            end = fact.invalidation["reason"].value.end
            edits.append(Edit(fact.invalidation["reason"].value._replace(start=end), f" {today}: {reason}"))
    step = change(doc, edits)
    entries = step.after.view(Fact).invalidation
    if "reason" not in entries:
        raise Refusal(f"{doc.name} ends inside a code fence. Close it first.")
    review = f"Review what rests on it: {cascade_text(cascade)}." if cascade else "Nothing depends on it."
    plan = Plan(f"Invalidated {name}. {review}", result, [step])
    if not step.after.view(Fact).invalidation_text("reason"):
        plan.show = (doc.path, entries["reason"].label.end)
        plan.notes.append("Fill in the Reason.")
    return plan


def complete_invalidation(fact: Fact, values: dict[str, str]) -> list[Edit]:
    """Writes those of the values that `## Invalidated` lacks."""
    edits, lines = [], []
    for label, value in values.items():
        entry = fact.invalidation.get(label)
        if entry is None:
            lines.append(f"**{label.capitalize()}:** {value}".rstrip())
        elif value and not fact.invalidation_text(label):
            edits.append(Edit(entry.label._replace(start=entry.label.end), f" {value}"))
    if lines:
        gap = "\n" if fact.invalidation and sections_named(fact.doc, INVALIDATED) else "\n\n"
        edits.append(append_to_section(fact.doc, INVALIDATED, "\n".join(lines), gap))
    return edits


def what_falls(library: Library, number: int) -> list[str]:
    """The dependents as a tree, each with the cards and spikes that cite it. Empty if nothing is affected."""
    children: dict[int, list[int]] = {}
    for child, parent in reach(number, library.dependents).items():
        children.setdefault(parent, []).append(child)
    lines, stack = [], [(number, 0)]
    while stack:
        current, depth = stack.pop()
        summary, indent = library.fact(current), "   " * min(depth, _MAX_INDENT)
        title = one_line(summary.title, 80) if summary else ""
        lines.append(re.sub(r"   $", "└─ ", indent) + f"{fact_id(current)} {title}")
        citing = sorted(path for path in library.citing(current) if library.entries[path].kind is not Kind.FACT)
        lines += [f"{indent}   cited by {library.entries[p].kind} {one_line(library.document(p).name)}" for p in citing]
        stack += [(child, depth + 1) for child in reversed(children.get(current, []))]
    return lines if len(lines) > 1 else []
