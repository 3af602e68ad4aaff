"""A proxy on loopback that itself answers for every host name, with TLS. `scripts/services` starts it as

    MODULE.py FOLDER PORT [PORT OF THE REAL SERVER]

FOLDER has its certificate. The word in FOLDER/fault makes it misbehave, and each module may add words of its own:

    lose    carries out each write, and drops its first answer
"""

import json
import ssl
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

Answer = tuple[int, dict[str, str], bytes]


@dataclass
class Call:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    @property
    def host(self) -> str:
        return self.headers["host"].partition(":")[0]

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def token(self) -> str:
        return self.headers.get("authorization", "").partition("Bearer ")[2]


def document(value: object, status: int = 200) -> Answer:
    return status, {"content-type": "application/json"}, json.dumps(value).encode()


def fault() -> str:
    path = Path(sys.argv[1], "fault")
    return path.read_text().strip() if path.exists() else ""


def end_fault() -> None:
    Path(sys.argv[1], "fault").unlink()


def note(line: str) -> None:
    """Adds to FOLDER/notes, for a case to read."""
    with Path(sys.argv[1], "notes").open("a") as notes:
        print(line, file=notes)


def forward(call: Call) -> Answer:
    """To the real server."""
    trust = ssl.create_default_context(cafile=Path(sys.argv[1], "ca.pem"))
    connection = HTTPSConnection("127.0.0.1", int(sys.argv[3]), context=trust)
    connection.request(call.method, call.target, call.body or None, call.headers)
    response = connection.getresponse()
    return response.status, {name.lower(): value for name, value in response.getheaders()}, response.read()


def run(answer: Callable[[Call], Answer]) -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(Path(sys.argv[1], "server.pem"), Path(sys.argv[1], "server.key"))
    turn = threading.Lock()
    lost: list[Call] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_CONNECT(self) -> None:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with tls.wrap_socket(self.connection, server_side=True) as inner:
                Handler(inner, self.client_address, self.server)
            self.close_connection = True

        def serve(self) -> None:
            length = int(self.headers.get("Content-Length", 0))
            headers = {name.lower(): value for name, value in self.headers.items()}
            call = Call(self.command, self.path, headers, self.rfile.read(length))
            if len(call.body) < length:
                return
            with turn:
                status, headers, body = answer(call)
                if fault() == "lose" and call.method not in ("GET", "HEAD") and call not in lost:
                    lost.append(call)
                    self.close_connection = True
                    return
            self.send_response_only(status)
            for name, value in (headers | {"content-length": str(len(body))}).items():
                if name not in ("connection", "transfer-encoding"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve  # noqa: N815

    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
