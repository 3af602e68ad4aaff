"""The HTTP in a case's own `server.py`, which then holds only its answers. mock.sh starts it."""

import json
import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar
from urllib.parse import parse_qsl, urlsplit


def note(*words: object) -> None:
    with Path("seen").open("a") as seen:
        print(*words, file=seen)


class Request(BaseHTTPRequestHandler):
    answer: ClassVar[Callable[["Request"], None]]
    route: str
    """The path as it was sent, without a proxy's host or the query."""
    fields: dict[str, str]
    """Those of the query and of a form."""
    body: bytes

    def reply(self, status: int, content: object = b"", **headers: object) -> None:
        """Headers are named with `_` for `-`, and `None` leaves one out."""
        is_text = isinstance(content, str | bytes)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        body = text.encode() if isinstance(text, str) else text
        self.send_response_only(status)
        usual = {"Content_Length": len(body), "Content_Type": None if is_text else "application/json"}
        for name, value in (usual | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def serve(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
            self.body += self.rfile.read(size + 2)[:-2]
        if self.command == "CONNECT":
            note("proxy to", self.path)
            self.reply(403)
            return
        url, is_form = urlsplit(self.path), "urlencoded" in self.headers.get("Content-Type", "")
        self.route = url.path
        self.fields = dict(parse_qsl(url.query) + parse_qsl(self.body.decode() if is_form else ""))
        self.answer()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_CONNECT = serve  # noqa: N815


def serve(answer: Callable[[Request], None], port_file: str = "port", tls: ssl.SSLContext | None = None) -> None:
    """Starts a server on a thread of its own. The file `port` must be the last to be written."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (Request,), {"answer": answer}))
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    Path(port_file).write_text(str(server.server_port))
    threading.Thread(target=server.serve_forever).start()
