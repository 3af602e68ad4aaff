"""Passes HTTP requests on to the service whose address it is given, and writes its own port to `relay-port`.

It adds what the GCS emulator lacks, which is ifGenerationMatch. The word in the file `mode` makes it misbehave:

    lose      carries out each write, and drops its first answer; cuts short the first answer to each read
    ignore    takes If-Match and If-None-Match out of writes
    refuse    answers 501 to a write with either
    mismatch  answers 412 to every write with If-Match
    reformat  gives JSON back in another layout

After it has dropped an answer, it runs the file `meanwhile` if there is one, once.
"""

import json
import subprocess
import sys
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

Answer = tuple[int, dict[str, str], bytes]
failed: set[tuple[str, str, bytes]] = set()


def forward(method: str, path: str, body: bytes, headers: dict[str, str]) -> Answer:
    connection = HTTPConnection(urlsplit(sys.argv[1]).netloc)
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    return response.status, {name.lower(): value for name, value in response.getheaders()}, response.read()


class Handler(BaseHTTPRequestHandler):
    def body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        del self.headers["Transfer-Encoding"]
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def answer(self, mode: str, body: bytes) -> Answer:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        headers = {name.lower(): value for name, value in self.headers.items()}
        plain = {name: value for name, value in headers.items() if name not in ("if-match", "if-none-match")}
        generation = {}
        if "ifGenerationMatch" in query or query.get("alt") == "media":
            name = quote(query["name"], safe="") if "name" in query else url.path.partition("/o/")[2]
            status, _, found = forward("GET", f"/storage/v1/b/states/o/{name}", b"", {})
            current = json.loads(found)["generation"] if status == 200 else "0"
            if query.get("ifGenerationMatch", current) != current:
                return 412, {}, b'{"error": {"code": 412, "message": "the generation differs"}}'
            generation = {"x-goog-generation": current}
        if mode == "refuse" and plain != headers:
            return 501, {}, b"<Error><Code>NotImplemented</Code></Error>"
        if mode == "mismatch" and "if-match" in headers:
            return 412, {}, b"<Error><Code>PreconditionFailed</Code></Error>"
        status, headers, answer = forward(self.command, self.path, body, plain if mode == "ignore" else headers)
        if mode == "reformat" and answer:
            answer = json.dumps(json.loads(answer), sort_keys=True).encode()
        return status, generation | headers, answer

    def serve(self) -> None:
        mode = Path("mode").read_text().strip() if Path("mode").exists() else ""
        body = self.body()
        status, headers, answer = self.answer(mode, body)
        request = (self.command, self.path, body)
        fails = mode == "lose" and request not in failed
        failed.add(request)
        if fails and self.command != "GET":
            if Path("meanwhile").exists():
                subprocess.run(["bash", Path("meanwhile").rename("meanwhile.done")], check=False)
            return
        self.send_response_only(status)
        headers.pop("transfer-encoding", None)
        for name, value in (headers | {"content-length": str(len(answer)), "connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer[: len(answer) // 2] if fails else answer)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_LOCK = do_UNLOCK = serve  # noqa: N815


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
Path("relay-port").write_text(str(server.server_port))
server.serve_forever()
