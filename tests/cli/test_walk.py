"""docs/walk.md, run in one shell as a reader would run it."""

import re
import subprocess
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/walk.md"
# A block of commands, and the block of their output if they have any.
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\s*^```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def walk(blocks, folder):
    """What each block printed, with ~ for the home folder, and each command that failed, with its status."""
    script = 'exec 2>&1\ntrap \'echo "$? $BASH_COMMAND" >> "$TMPDIR/failed"\' ERR\n'
    script += "".join(f"{block}printf '\\0'\n" for block in blocks) + 'printf %s "$HOME"'
    (folder / "failed").touch()
    done = subprocess.run(
        ["env", f"TMPDIR={folder}", "bash", "-c", script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    *outputs, home = done.stdout.split("\0")
    return [output.replace(home, "~") for output in outputs], (folder / "failed").read_text().splitlines()


def steady(output):
    """Without what differs from run to run. A fingerprint's hash, of 12 digits, has to stay the same."""
    output = re.sub(r"\b\d{4}-\d\d-\d\d\b", "DATE", output)
    # A hash that YAML would read as a number is quoted.
    output = re.sub(r'"?\b(?:[0-9a-f]{7}|[0-9a-f]{10})\b"?', "COMMIT", output)
    return [line.rstrip() for line in output.rstrip().splitlines()]


def steps():
    page = PAGE.read_text(encoding="utf-8")
    assert "```" not in STEP.sub("", page), "The page has a block that is neither run nor compared."
    return STEP.findall(page)


def test_each_command_prints_what_the_page_shows(model, home):
    outputs, failed = walk([commands for commands, _ in steps()], home)
    for (commands, shown), output in zip(steps(), outputs, strict=True):
        assert steady(output) == steady(shown), commands
    assert failed == ["1 kb-lsp stale --diff"]


def test_the_walk_ends_the_same_without_the_model(home):
    outputs, failed = walk([commands for commands, _ in steps()], home)
    assert [steady(output) for output in outputs[-2:]] == [steady(shown) for _, shown in steps()[-2:]]
    assert failed == ["1 kb-lsp stale --diff"]
