"""One writer per library, across processes. The system frees the lock when its holder dies."""

import os
import sys
from collections.abc import Callable

from kb_lsp.storage.places import library_cache


def try_lock(root: str) -> Callable[[], None] | None:
    """Returns the function that releases the lock, or None if another writer has it."""
    if sys.platform != "win32":
        import fcntl

        # On the folder itself: it adds no file to the library, and sandboxed editors with their own caches share it.
        descriptor = os.open(root, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return lambda: os.close(descriptor)
        except OSError as error:
            os.close(descriptor)
            if isinstance(error, BlockingIOError):
                return None
    return try_file_lock(os.path.join(library_cache(root), "write.lock"))  # Windows and NFS can't lock a folder


def try_file_lock(path: str) -> Callable[[], None] | None:
    import filelock

    os.makedirs(os.path.dirname(path), exist_ok=True)
    lock = filelock.FileLock(path)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return None
    return lock.release
