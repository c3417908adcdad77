"""Settings for a process that is fceval's own. The Python API leaves its caller's alone."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """By default it walks the SDKs' many classes again and again, and once more at exit: a fifth of a short run."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def freeze_loaded_objects() -> None:
    """Walking all that has been imported would stall a page for a third of a second now and then."""
    gc.freeze()
    gc.set_threshold(50_000)
