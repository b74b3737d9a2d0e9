"""Build the VS Code extension and install it: `python3 scripts/vscode.py [PROGRAM]`.

PROGRAM is the editor's command, by default the first of code, codium and code-server that is on PATH.
"""

import shutil
import subprocess
import sys

if sys.version_info < (3, 11):  # noqa: UP036 (this may be run by any Python)
    sys.exit("kb-lsp needs Python 3.11 or later.")

import tools

EDITORS = ("code", "codium", "code-server")


def main() -> int:
    try:
        vsix = tools.build_vsix()
    except tools.Unavailable as problem:
        print(
            f"The extension can't be built. That needs Node.js 20.19 or later, and a network.\n{problem}",
            file=sys.stderr,
        )
        return 2
    if editor := next(filter(None, map(shutil.which, sys.argv[1:2] or EDITORS)), None):
        return subprocess.call([editor, "--install-extension", vsix, "--force"])
    print(f"The editor's command is not on PATH. In VS Code, run Extensions: Install from VSIX, and pick {vsix}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
