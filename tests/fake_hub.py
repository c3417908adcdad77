"""As much of the Hugging Face hub as `datasets` needs to download one data set, on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34


class FakeHub(ThreadingHTTPServer):
    def __init__(self, repository):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repository, self.files = repository, {}  # text by file name
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def content_at(self, path):
        api = f"/api/datasets/{self.repository}"
        if path.startswith(f"/datasets/{self.repository}/resolve/"):
            return self.files.get(path.split("/", 6)[6])
        if path in (f"{api}/tree/{COMMIT}", f"{api}/paths-info/{COMMIT}"):
            entries = [
                {"type": "file", "path": name, "size": len(self.files[name]), "oid": name} for name in self.files
            ]
            return json.dumps(entries)
        if path == api or path.startswith(f"{api}/revision/"):
            return json.dumps({"id": self.repository, "sha": COMMIT})
        return None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.content_at(unquote(urlsplit(self.path).path))
        self.send_response(404 if content is None else 200)
        self.send_header("X-Repo-Commit", COMMIT)
        if content is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        else:
            self.send_header("ETag", hashlib.sha1(content.encode()).hexdigest())
        self.send_header("Content-Length", str(len((content or "").encode())))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write((content or "").encode())

    do_HEAD = do_POST = do_GET

    def log_message(self, *args):
        pass
