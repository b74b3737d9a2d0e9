"""Every command that an editor can run."""

import importlib

from kb_lsp.service.request import Cancelled, Request
from kb_lsp.workflows.plan import Refusal

# By module and function, so that the server starts without importing them.
COMMANDS = {
    "kb.createFact": "creating.create_fact",
    "kb.promoteTheorem": "creating.promote_theorem",
    "kb.invalidateFact": "changing.invalidate_fact",
    "kb.validateFact": "changing.validate_fact",
    "kb.splitFact": "changing.split_fact",
    "kb.renumberFact": "changing.renumber_fact",
    "kb.pinCommit": "changing.pin_to_head",
    "kb.showDiff": "changing.show_diff",
    "kb.applyFix": "changing.apply_fix",
    "kb.renameFact": "changing.rename_fact",
    "kb.addToCard": "finding.add_fact_to_card",
    "kb.relatedFacts": "finding.related_facts",
    "kb.find": "finding.find",
    "kb.search": "finding.search",
    "kb.recall": "finding.recall",
    "kb.listRelated": "finding.list_related",
    "kb.openFact": "exploring.open_fact",
    "kb.showCitations": "exploring.show_citations",
    "kb.showDependents": "exploring.show_dependents",
    "kb.graph": "exploring.graph",
    "kb.review": "exploring.review",
    "kb.fileInfo": "exploring.file_info",
    "kb.status": "exploring.status",
}
# Clients send these unasked, so they never offer to create a library.
PASSIVE = {"kb.status", "kb.fileInfo", "kb.listRelated", "kb.review"}
# These answer from what is known, without first looking over the whole disk.
QUICK = {*PASSIVE, "kb.search", "kb.find", "kb.relatedFacts", "kb.openFact", "kb.graph"}


async def run_command(name: str, request: Request) -> object:
    """None if it was cancelled or refused. A refusal is told to the user, not raised at the editor."""
    module, function = COMMANDS[name].split(".")
    command = getattr(importlib.import_module(f"kb_lsp.service.{module}"), function)
    try:
        return await command(request) if name in PASSIVE or await request.session.ensure_library() else None
    except Refusal as refusal:
        request.session.editor.tell(str(refusal), "error")
    except Cancelled:
        pass
    return None
