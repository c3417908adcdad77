import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.server import Dashboard, free_port
from tests.support import missing, wait_until

expect.set_options(timeout=60_000)
FLAGS = """--headless --no-sandbox --no-first-run --disable-dev-shm-usage --disable-gpu --disable-software-rasterizer
    --disable-background-networking --disable-component-update --disable-sync --disable-quic --disable-extensions
    --disable-background-timer-throttling --disable-renderer-backgrounding --disable-backgrounding-occluded-windows
    --disable-back-forward-cache --password-store=basic --remote-debugging-port=0
    --disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI"""
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def chromium_path():
    names = (os.environ.get("FCEVAL_TEST_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    with sync_playwright() as playwright:
        if not Path(path := playwright.chromium.executable_path).exists():
            missing("Chromium is not installed; put it on PATH, or run `playwright install chromium`")
    return path


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """One browser and, below, one port: Streamlit's scripts are then fetched and compiled once."""
    profile = tmp_path_factory.mktemp("chromium")
    command = [chromium_path(), *FLAGS.split(), ONLY_LOOPBACK, f"--user-data-dir={profile}", "about:blank"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
    announcement = profile / "DevToolsActivePort"
    try:
        yield f"http://127.0.0.1:{wait_until(lambda: announcement.exists() and announcement.read_text().split())[0]}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="session")
def port():
    return free_port()


@pytest.fixture
def page(chromium):
    """Playwright is not shared between tests: while it is open, its event loop is the running one."""
    with sync_playwright() as playwright:
        (context,) = playwright.chromium.connect_over_cdp(chromium).contexts
        context.clear_cookies()
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.set_viewport_size({"width": 1280, "height": 1000})
        yield tab
        for each in context.pages[1:]:
            each.close()


@pytest.fixture
def colleague(page):
    """A second user, in a browser context of their own."""
    context = page.context.browser.new_context(viewport={"width": 1280, "height": 1000})
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


@pytest.fixture
def dashboard(port):
    server = Dashboard(port)
    yield server
    server.stop()
    assert "Traceback" not in Path("server.log").read_text()
