"""A run from outside the cluster, through a ray:// address."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from tests.browser.server import free_port
from tests.support import COMMAND, ROOT, ride_cases, right_ride, wait_until, write_lines


def test_the_extra_brings_rays_client():
    (requirement,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["ray"]
    assert requirement.startswith("ray[client]")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def address(private_ray, monkeypatch):
    # gRPC's fork handlers now and then crash the process that Ray starts for a client: Ray's issue 63202.
    monkeypatch.setenv("GRPC_ENABLE_FORK_SUPPORT", "0")
    ray = Path(sys.executable).with_name("ray")
    subprocess.run([ray, "get-auth-token", "--generate"], check=True, capture_output=True)  # into this test's own home
    port = free_port()
    options = f"""--head --block --node-ip-address 127.0.0.1 --port {free_port()} --ray-client-server-port {port}
        --num-cpus 1 --object-store-memory {10**8} --include-dashboard false --disable-usage-stats"""
    with tempfile.TemporaryDirectory() as scratch:  # short, as Ray's sockets need
        command = [ray, "start", *options.split(), "--temp-dir", scratch]
        head = subprocess.Popen(command, start_new_session=True)
        try:
            wait_until(lambda: head.poll() is not None or is_listening(port))
            yield f"ray://127.0.0.1:{port}"
        finally:
            os.killpg(head.pid, signal.SIGKILL)
            head.wait()


@pytest.mark.slow
def test_a_run_through_the_client(provider, address):
    provider.answer = right_ride
    write_lines("cases.jsonl", ride_cases(10))
    run = [*COMMAND, "run", "cases.jsonl", "-m", "openai:m", "--base-url", provider.url, "--executor", "ray"]
    finished = subprocess.run(
        [*run, "--fail-under", "1"],
        env=os.environ | {"RAY_ADDRESS": address},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert finished.returncode == 0, finished.stderr
    assert len(provider.seen) == 10
