"""Folders that really cannot be written to, even by root."""

import os
import shutil
from contextlib import contextmanager

from tests.support import COMMAND, missing


def command_that_obeys_permissions():
    if os.geteuid() != 0:
        return COMMAND
    if not shutil.which("setpriv"):
        missing("root ignores permissions, and util-linux's setpriv is not there to stop that")
    rights = "-dac_override,-dac_read_search"
    return ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}", *COMMAND]


@contextmanager
def unwritable(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def state_of(folder):
    """A folder's own time changes even if a file in it is made and deleted again."""
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}
