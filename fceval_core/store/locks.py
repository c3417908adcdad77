"""Finding out whether a worker holds a lock, without writing anything."""

import os
import sys
import time
from pathlib import Path


def is_held(path: Path) -> bool:
    """Taking a `FileLock` would tell too, but it creates the file and needs the right to write to it."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not _can_lock(descriptor)
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    import filelock

    def _can_lock(descriptor: int) -> bool:
        for _ in range(6):  # this lock is exclusive, and another reader may be making the same test
            if filelock.lock_descriptor(descriptor, blocking=False):
                filelock.unlock_descriptor(descriptor)
                return True
            time.sleep(0.005)
        return False

else:
    import fcntl

    def _can_lock(descriptor: int) -> bool:
        try:
            # Shared, so that readers do not take each other for a worker. NFS allows no other kind to a reader.
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        return True
