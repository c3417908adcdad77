"""Who may do what on a dashboard that others can reach. The command passes its choices on in the environment."""

import ipaddress
import os
from pathlib import Path

from fceval_core.errors import FcevalError

READ_ONLY, PASSWORD, ALLOWED_EMAILS = "FCEVAL_READ_ONLY", "FCEVAL_PASSWORD", "FCEVAL_ALLOWED_EMAILS"
NEEDS_A_GUARD = (
    f"A dashboard on any address but loopback needs a password in {PASSWORD}, "
    "an [auth] section in .streamlit/secrets.toml, or --read-only."
)


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def is_read_only() -> bool:
    return os.environ.get(READ_ONLY, "") not in ("", "0")


def may_write_to(folder: Path) -> bool:
    """For what a reader writes unasked, such as a repaired database. A folder that is not there yet can be made."""
    return not is_read_only() and (os.access(folder, os.W_OK) or not folder.exists())


def require_writable() -> None:
    """At each place that launches or changes something, so that no page can forget it."""
    if is_read_only():
        raise FcevalError("This dashboard is read-only: nothing can be launched or changed here.")
