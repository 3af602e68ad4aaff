"""An http backend. It keeps the state in the file `stored`, and notes each write's status in `writes`.

It grants every lock, as if each had been broken by force before the next was asked for.
While the file `outage` exists, writes are answered with the status in it.
"""

from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

stored, outage = Path("stored"), Path("outage")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.reply(*((200, stored.read_bytes()) if stored.exists() else (404, b"")))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            status = int(outage.read_text() or 503)
        except FileNotFoundError:
            status = 200
            stored.write_bytes(body)
        with Path("writes").open("a") as log:
            print(status, file=log)
        self.reply(status, b"")

    def do_LOCK(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(200, b"")

    def do_UNLOCK(self) -> None:
        self.do_LOCK()

    def reply(self, status: int, body: bytes) -> None:
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = HTTPServer(("127.0.0.1", 0), Handler)
Path("port").write_text(str(server.server_port))
server.serve_forever()
