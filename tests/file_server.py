"""A small HTTP server on loopback that honours ranges, and can cut a connection half way."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        body = self.answer()
        if body and self.server.cuts.get(self.path):
            self.server.cuts[self.path] -= 1
            body = body[: len(body) // 2]
            self.server.files.update(self.server.after_cut)
        if body:
            self.wfile.write(body)

    def answer(self):
        server, body = self.server, self.server.files.get(self.path)
        if body is None or server.outages:
            # Before the reply, upon which the client moves on.
            server.requests.append((self.path, None))
            server.outages = max(server.outages - 1, 0)
            self.send_error(404 if body is None else 503)
            return b""
        etag = f'"{hashlib.sha256(body).hexdigest()}"'
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        if not server.ranges or self.headers.get("If-Range", etag) != etag:
            start = 0
        if self.command == "GET":
            server.requests.append((self.path, start))
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", str(len(body) - start))
        self.send_header("ETag", etag)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return body[start:]

    def log_message(self, *args):
        pass


@contextmanager
def serve(files):
    """`files` maps a path to bytes. The server's `requests` lists (path, first byte sent)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = dict(files), []
        server.cuts, server.after_cut, server.outages, server.ranges = {}, {}, 0, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
