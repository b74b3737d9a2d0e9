"""The released JSON keys and their types. A result may have more keys than its shape."""

from types import NoneType

TEXT_OR_NULL, NUMBER_OR_NULL = (str, NoneType), (int, NoneType)

FACT = {"id": str, "path": str}
FINDING = {"path": str, "code": str, "severity": str, "message": str}
FINDING |= dict.fromkeys(("line", "column", "end_line", "end_column"), int)
SHOWN = FACT | dict.fromkeys(("title", "confidence", "statement", "evidence"), str)
SHOWN |= dict.fromkeys(("tags", "depends_on", "dependents", "cited_by"), list) | {"invalidated": (dict, NoneType)}
HIT = {"id": TEXT_OR_NULL, "path": str, "title": str, "score": (int, float), "confidence": TEXT_OR_NULL, "line": int}
ANCHOR = FACT | {"anchor": str, "verdict": str, "reason": str}
ANCHOR |= {"repo": TEXT_OR_NULL, "file": TEXT_OR_NULL, "line": NUMBER_OR_NULL}
GRAPH = {"nodes": [FACT | {"title": str, "confidence": str, "stale": bool}], "edges": [{"from": str, "to": str}]}
INVALIDATED = FACT | {"cascade": [str]}
VALIDATED = FACT | {"confidence": str, "confirmed": str}
SPLIT = FACT | {"created": [FACT]}
RENUMBERED = FACT | {"old_id": str, "old_path": str, "rewritten": [str], "ambiguous": [{"path": str, "line": int}]}
CHECKS = {"ok": bool, "checks": [{"name": str, "status": str, "detail": str}]}
DOUBT = FACT | {"title": str, "reason": str, "line": int}
STATUS = {"library": str, "facts": int, "problems": NUMBER_OR_NULL, "stale": int, "keywordOnly": TEXT_OR_NULL}
STATUS |= {"qmd": {"state": TEXT_OR_NULL, "detail": str}}


def shaped(value, shape, where="result"):
    """Returns the value if it has the shape. `[shape]` needs an item at least, so that it is really checked."""
    if isinstance(shape, dict):
        assert isinstance(value, dict), f"{where} is {value!r}"
        for key, inner in shape.items():
            assert key in value, f"{where} has lost `{key}`: {value!r}"
            shaped(value[key], inner, f"{where}.{key}")
    elif isinstance(shape, list):
        assert isinstance(value, list) and value, f"{where} is {value!r}"
        for item in value:
            shaped(item, shape[0], f"{where}[]")
    else:
        assert type(value) in (shape if isinstance(shape, tuple) else [shape]), f"{where} is {value!r}"
    return value
