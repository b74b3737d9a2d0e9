"""The state of the library and its background work, for a status line."""

from typing import TypedDict

from kb_lsp.rules.context import Context


class QmdState(TypedDict):
    state: str | None
    detail: str


class Status(TypedDict):
    library: str | None
    missing: str | None  # where the library should be, if it is not there
    facts: int
    problems: int | None  # None while the whole library is not being checked
    stale: int
    qmd: QmdState
    keywordOnly: str | None  # why there is no search by meaning


def status_of(
    context: Context, *, exists: bool, problems: int | None = None, qmd: tuple[str, str] = ("", ""), no_model: str = ""
) -> Status:
    return {
        "library": context.library.layout.root if exists else None,
        "missing": None if exists else context.library.layout.root,
        "facts": len(context.library.numbers),
        "problems": problems,
        "stale": len(context.insights.stale),
        "qmd": {"state": qmd[0] or None, "detail": qmd[1]},
        "keywordOnly": no_model or None,
    }
