"""What every plan must pass before its first write, and on a dry run."""

from collections.abc import Callable

from kb_lsp.library.library import Library
from kb_lsp.storage.settings import Settings
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.encoding import MAX_FILE_BYTES
from kb_lsp.workflows.plan import Change, Create, Failure, Plan, Refusal, Result, check_no_conflict


def fault_messages(faults: dict[str, str]) -> list[str]:
    return [f"The folder {path} can't be read: {reason}." for path, reason in sorted(faults.items())]


def gated(library: Library, settings: Settings, planner: Callable[[Library], Plan[Result]]) -> Plan[Result]:
    check_library(library, settings)
    _check_plan(plan := planner(library))
    return plan


def check_library(library: Library, settings: Settings) -> None:
    """A folder that can't be read may hold any ID, and any citation."""
    if settings.doubt:
        raise Failure(
            f"It is not clear which library is meant. {settings.doubt.rstrip('.')}. Mend that, or give --library."
        )
    library.finish_listing()
    if library.source.faults:
        raise Failure(" ".join(fault_messages(library.source.faults)))


def _check_plan(plan: Plan[object]) -> None:
    """Every file must be fit to edit, and readable afterwards."""
    for step in plan.steps:
        if isinstance(step, Change):
            check_no_conflict(step.doc)
            _check_result(step.after)
        elif isinstance(step, Create):
            _check_result(Document(step.path, step.text, Kind.NOTE, step.encoding))


def _check_result(doc: Document) -> None:
    if not doc.encoding.can_hold(doc.text):
        raise Refusal(f"{doc.name} is in Windows-1252, which can't hold this text. Save it as UTF-8 first.")
    if len(doc.encoding.encode(doc.text)) > MAX_FILE_BYTES:
        raise Refusal(f"{doc.name} would be over the 2 MB limit.")
    if (problem := doc.front.problem) and problem.past_limit:
        raise Refusal(f"{doc.name} would pass a limit. {problem.message}")
