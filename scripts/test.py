"""Install what the tests need, then run them: `python3 scripts/test.py [pytest arguments]`."""

import compileall
import subprocess
import sys
from functools import partial

if sys.version_info < (3, 11):  # noqa: UP036 (this may be run by any Python)
    sys.exit("kb-lsp needs Python 3.11 or later.")

import tools


def main() -> int:
    try:
        bin_folder = tools.make_venv(tools.ROOT / ".venv", "-e .[dev]")
    except tools.Unavailable as problem:
        print(problem, file=sys.stderr)
        return 2
    names: tuple[str, ...] = ("nvim", "code-server", "chromium", "qmd", "marksman", "pyright-langserver", "hx")
    names += ("mcp-inspector", "gemini", "codex")
    steps = [partial(tools.get, name) for name in names]
    for prepare in [*steps, partial(tools.build_vsix)]:
        try:
            prepare()
        except tools.Unavailable as problem:
            print(f"Some tests can't run: {problem}", file=sys.stderr)
    compileall.compile_dir(tools.ROOT / "kb_lsp", quiet=1)  # the tests start it thousands of times
    return subprocess.call([bin_folder / "python", "-m", "pytest", *sys.argv[1:]], cwd=tools.ROOT)


if __name__ == "__main__":
    sys.exit(main())
