"""Picks a file's reader by its name. A parser is imported only when a file needs it."""

import os
import re

from kb_lsp.evidence.code import grammars
from kb_lsp.evidence.code.plain import PlainReader
from kb_lsp.evidence.code.reader import Reader

_ENDINGS = {
    ".py .pyi .pyw": grammars.PYTHON,
    ".js .jsx .mjs .cjs": grammars.JAVASCRIPT,
    ".ts .mts .cts": grammars.TYPESCRIPT,
    ".tsx": grammars.TSX,
    ".go": grammars.GO,
    ".java": grammars.JAVA,
    ".rs": grammars.RUST,
    ".c .h": grammars.C,
    ".cs": grammars.C_SHARP,
    ".rb .rake .gemspec gemfile rakefile": grammars.RUBY,
    ".sh .bash": grammars.SHELL,
    ".yaml .yml": grammars.YAML,
    ".toml": grammars.TOML,
}
_GRAMMARS = {ending: grammar for endings, grammar in _ENDINGS.items() for ending in endings.split()}
_CLOJURE = (".clj", ".cljs", ".cljc", ".edn", ".bb")
_SHEBANG = re.compile(rb"#!.*\b(python|node|ruby|bash|sh)[0-9.]*\b")
_SCRIPTS = {b"python": ".py", b"node": ".js", b"ruby": ".rb", b"bash": ".sh", b"sh": ".sh"}


def reader_for(path: str, data: bytes) -> Reader:
    name = os.path.basename(path).lower()
    ending = os.path.splitext(name)[1] or (_SCRIPTS[runs[1]] if (runs := _SHEBANG.match(data[:200])) else name)
    if ending in _GRAMMARS:
        from kb_lsp.evidence.code.tree import TreeReader

        return TreeReader(data, _GRAMMARS[ending])
    if ending in (*_CLOJURE, ".sql"):
        from kb_lsp.evidence.code.lexed import ClojureReader, SqlReader

        return SqlReader(data) if ending == ".sql" else ClojureReader(data)
    return PlainReader(data)
