"""Starting the dashboard."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from fceval_core import sharing
from fceval_core.errors import FcevalError


def _app_file() -> Path:
    """Inside the package when installed from a wheel; beside it in a checkout."""
    package = Path(__file__).parents[1]
    packaged = package / "dashboard" / "app.py"
    return packaged if packaged.exists() else package.parent / "app.py"


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise FcevalError(f"Cannot listen on {host}:{port} ({why}); choose another --port or --host.") from None


def ui(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free one.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Let nothing be launched or changed.")] = False,
) -> None:
    """Open the dashboard."""
    from fceval_core.providers import keys

    guarded = read_only or sharing.is_read_only() or keys.lookup(sharing.PASSWORD) or keys.has_login()
    if not (guarded or sharing.is_loopback(host)):
        raise FcevalError(sharing.NEEDS_A_GUARD)
    _require_free(host, port or 0)
    if read_only:
        os.environ[sharing.READ_ONLY] = "1"
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(_app_file()), "--server.address", host]
    # Or a web page could point a name of its own at this machine, and use the dashboard through it.
    if not guarded:
        for name in dict.fromkeys([host, "localhost", "127.0.0.1"]):
            command += ["--server.allowedHosts", name]
    if port:
        command += ["--server.port", str(port)]
    if no_browser:
        command += ["--server.headless", "true"]
    if sys.platform == "win32":
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)  # so that a signal to this process reaches the server
