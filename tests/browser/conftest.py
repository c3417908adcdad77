import os
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from fceval_core import demo
from tests.support import COMMAND, missing, wait_until

expect.set_options(timeout=60_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    """Not shared between tests: while Playwright is open, its event loop is the running one."""
    with sync_playwright() as playwright:
        names = (os.environ.get("FCEVAL_TEST_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(path).exists():
            missing("Chromium is not installed; put it on PATH, or run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        tab = browser.new_page(viewport={"width": 1280, "height": 1000})
        tab.set_default_timeout(60_000)
        yield tab
        browser.close()


class Dashboard:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._process = None

    def start(self, with_demo=False, options=()):
        if not with_demo:
            demo.remove_all()
        with Path("server.log").open("a") as log:
            command = [*COMMAND, "ui", "--port", str(self.port), "--no-browser", *options]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_until(self._is_up)

    def _is_up(self):
        assert self._process.poll() is None, Path("server.log").read_text()
        try:
            return urllib.request.urlopen(f"{self.url}/_stcore/health").status == 200
        except OSError:
            return False

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()


@pytest.fixture
def dashboard():
    server = Dashboard()
    yield server
    server.stop()
    assert "Traceback" not in Path("server.log").read_text()
