"""Certificates, proxies and the limit on a response's size, on loopback servers."""

import gzip
import os
import shutil
import socket
import ssl
import subprocess
import threading
import tracemalloc
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fceval_core import FcevalError
from fceval_core.model.spec import ModelSpec
from fceval_core.providers.base import ProviderError
from tests.providers.asking import complete
from tests.support import missing

HELLO = b'{"choices": [{"message": {"content": "Hello."}, "finish_reason": "stop"}]}'
MEGABYTE = b" " * 2**20


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@contextmanager
def serving(status, pieces, headers=(), tls=None):
    """Yields the port of a server that gives every request the same response."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.send_response(status)
            for name, value in [("content-length", sum(map(len, pieces))), *headers]:
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                for piece in pieces:
                    self.wfile.write(piece)

        do_CONNECT = do_POST

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def ask_at(url, endpoint="compatible"):
    return complete(ModelSpec(name=f"{endpoint}:m", base_url=url, max_retries=0)).reply


@pytest.mark.parametrize("endpoint", ["compatible", "anthropic"])
@pytest.mark.parametrize(("status", "compressed"), [(200, False), (200, True), (500, False), (429, True)])
def test_a_huge_response_is_not_held_in_memory(endpoint, status, compressed):
    pieces = [gzip.compress(MEGABYTE) if compressed else MEGABYTE] * 100
    with serving(status, pieces, [("content-encoding", "gzip" if compressed else "identity")]) as port:
        url = f"http://127.0.0.1:{port}/v1"
        with pytest.raises(ProviderError, match="over 8 MB"):
            ask_at(url, endpoint)  # and the SDK is imported, before memory is counted
        tracemalloc.start()
        try:
            with pytest.raises(ProviderError):
                ask_at(url, endpoint)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < 30 * len(MEGABYTE)


def test_a_compressed_response_is_read():
    with serving(200, [gzip.compress(HELLO)], [("content-encoding", "gzip")]) as port:
        assert ask_at(f"http://127.0.0.1:{port}/v1").text == "Hello."


@pytest.fixture
def https_url():
    """Of a server that signed its own certificate, which is in cert.pem."""
    if not shutil.which("openssl"):
        missing("openssl is not installed")
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
    command = f"openssl req -x509 {key} -out cert.pem -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    with serving(200, [HELLO], tls=tls) as port:
        yield f"https://127.0.0.1:{port}/v1"


@pytest.fixture
def dead_address():
    with socket.socket() as held:  # bound but not listening, so the port is ours and refuses
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_a_loopback_server_is_trusted_by_ssl_cert_file_and_reached_directly(https_url, dead_address, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    monkeypatch.setenv("HTTPS_PROXY", f"http://{dead_address}")
    assert ask_at(https_url).text == "Hello."


def test_an_untrusted_certificate_names_the_cure(https_url):
    with pytest.raises(ProviderError, match="SSL_CERT_FILE"):
        ask_at(https_url)


def test_a_missing_certificate_file_is_named(https_url, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    with pytest.raises(FcevalError, match="SSL_CERT_FILE"):
        ask_at(https_url)


# In these, the server's name goes only to the proxy, and is never looked up.
@pytest.mark.parametrize(("scheme", "variable"), [("https", "HTTPS_PROXY"), ("http", "ALL_PROXY")])
def test_a_dead_proxy_is_blamed_without_its_password(dead_address, monkeypatch, scheme, variable):
    monkeypatch.setenv(variable, f"http://me:hunter2@{dead_address}")
    with pytest.raises(ProviderError, match=f"Could not connect to the proxy at {dead_address}") as raised:
        ask_at(f"{scheme}://model.invalid/v1")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_proxy_that_refuses_is_blamed(monkeypatch, scheme):
    with serving(407, []) as port:
        monkeypatch.setenv("ALL_PROXY", f"http://127.0.0.1:{port}")
        with pytest.raises(ProviderError, match=r"proxy.*407.*HTTPS_PROXY"):
            ask_at(f"{scheme}://model.invalid/v1")


@pytest.mark.parametrize("address", ["ftp://127.0.0.1:1", "http://127.0.0.1:port"])
def test_a_proxy_address_that_cannot_be_read_is_named(monkeypatch, address):
    monkeypatch.setenv("HTTPS_PROXY", address)
    with pytest.raises(FcevalError, match="HTTPS_PROXY"):
        ask_at("https://model.invalid/v1")
