"""Stand-ins for the programs that an editor starts."""

import os

from tests.support import write


def script(name, body, interpreter="/bin/sh"):
    path = write(name, f"#!{interpreter}\n{body}\n")
    path.chmod(0o755)
    return path


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False
