"""BFCL's own package, fetched once into the cache. As a dependency it would bring torch along."""

import hashlib
import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from filelock import FileLock

from fceval_core import storage
from fceval_core.errors import FcevalError

VERSION = "2026.3.23"
SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
PATH_VARIABLE = "FCEVAL_BFCL_WHEEL"
_INSTALL_SECONDS = 180


def location() -> Path:
    return storage.cache() / f"bfcl-eval-{VERSION}"


def ensure() -> Path:
    """The folder that holds `bfcl_eval`, installed first if need be."""
    target = location()
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.parent / "bfcl-eval.lock"):
        if not target.is_dir():
            with tempfile.TemporaryDirectory(dir=target.parent, prefix=".bfcl-") as scratch:
                unpacked = Path(scratch) / "unpacked"
                if given := os.environ.get(PATH_VARIABLE):
                    _unpack(Path(given).expanduser(), unpacked)
                else:
                    _install(Path(scratch) / "requirements.txt", unpacked)
                storage.move(unpacked, target)
    return target


def _unpack(wheel: Path, target: Path) -> None:
    if not wheel.is_file() or hashlib.sha256(wheel.read_bytes()).hexdigest() != SHA256:
        raise FcevalError(f"{PATH_VARIABLE} should be the path of the bfcl-eval {VERSION} wheel, and {wheel} is not.")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)


def _installer() -> list[str]:
    """The tool that installed fceval, since pip and uv each know only their own index settings."""
    try:
        installed_by = (importlib.metadata.distribution("fceval").read_text("INSTALLER") or "").strip()
    except importlib.metadata.PackageNotFoundError:
        installed_by = ""
    uv, has_pip = shutil.which("uv"), importlib.util.find_spec("pip") is not None
    if uv and (installed_by == "uv" or not has_pip):
        return [uv, "pip", "install", "--python", sys.executable]
    patience = ["--retries", "1", "--timeout", "20", "--no-input", "--no-compile"]
    if has_pip:
        return [sys.executable, "-m", "pip", "install", *patience]
    ensurepip = importlib.util.find_spec("ensurepip")
    bundled = Path(ensurepip.origin).parent.glob("_bundled/pip-*.whl") if ensurepip and ensurepip.origin else ()
    for wheel in bundled:
        return [sys.executable, str(wheel / "pip"), "install", *patience]
    raise _unavailable("neither pip nor uv is installed")


def _install(requirements: Path, target: Path) -> None:
    requirements.write_text(f"bfcl-eval=={VERSION} --hash=sha256:{SHA256}\n")
    options = ["--no-deps", "--only-binary", ":all:", "--require-hashes", "--target", str(target)]
    command = [*_installer(), *options, "-r", str(requirements)]
    try:
        finished = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_INSTALL_SECONDS)
    except subprocess.TimeoutExpired:
        raise _unavailable("the package index did not answer") from None
    if finished.returncode != 0:
        # The installer's output is not repeated: index addresses may hold credentials.
        tampered = b"hash" in finished.stderr.lower() and b"match" in finished.stderr.lower()
        raise _unavailable("its checksum is wrong" if tampered else "the package index is out of reach or lacks it")


def _unavailable(cause: str) -> FcevalError:
    return FcevalError(
        f"BFCL's cases (2 MB) could not be downloaded: {cause}; check the network, or fetch them elsewhere with "
        f"`pip download --no-deps bfcl-eval=={VERSION}` and set {PATH_VARIABLE} to that file."
    )
