"""Stands in for the services that backends read and sign in to, and for a proxy. It holds no state.

Each request adds a line to `seen`: where it went, and as whom. Credentials that it issues are named after their source.
"""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

END = "2099-01-01T00:00:00Z"


class Handler(BaseHTTPRequestHandler):
    def answer(self, path: str, fields: dict[str, str], who: str) -> tuple[str, int, object]:
        if self.command == "CONNECT" or self.path.startswith("http:"):
            return f"proxy to {urlsplit(self.path).netloc or self.path}", 403, ""
        if action := fields.get("Action"):
            role = fields["RoleArn"].rpartition("/")[2]
            keys = f"<AccessKeyId>{role}</AccessKeyId><SecretAccessKey>fake</SecretAccessKey>"
            keys += f"<SessionToken>fake</SessionToken><Expiration>{END}</Expiration>"
            result = f"<{action}Result><Credentials>{keys}</Credentials></{action}Result>"
            by = fields.get("WebIdentityToken", who)
            return f"{path} gave {role} to {by}", 200, f"<{action}Response>{result}</{action}Response>"
        if path.endswith("/federation/credentials"):
            issued = {"accessKeyId": "SSO", "secretAccessKey": "fake", "sessionToken": "fake"}
            return f"{path} gave SSO", 200, {"roleCredentials": issued | {"expiration": 4_000_000_000_000}}
        if path == "/container":
            return "", 200, {"AccessKeyId": "CONTAINER", "SecretAccessKey": "fake", "Token": "fake", "Expiration": END}
        if path.endswith("/token"):
            token = fields.get("subject_token", "metadata")
            return f"token for {token}", 200, {"access_token": token, "expires_in": 3600, "token_type": "Bearer"}
        if who == "EXPIRED":
            token = self.headers["X-Amz-Security-Token"]
            return "", 400, f"<Error><Code>ExpiredToken</Code><Token-0>{token}</Token-0></Error>"
        if "list-type" in fields:
            return f"{path} as {who}", 200, "<ListBucketResult></ListBucketResult>"
        if path.endswith("/o"):
            return f"{path} as {who}", 200, {}
        if path.startswith("/v1/kv/"):
            return f"consul {fields.get('ns')} {fields.get('partition')} as {who}", 404, ""
        if path == "/app":
            return " ".join(["state for", *self.headers.get_all("Authorization", ["nobody"])]), 404, ""
        if Path("objects").exists() and path.partition("/o/")[2] in Path("objects").read_text().split():
            return "", 200, {}
        return f"read {path}" if "/o/" in path else "", 404, "<Error><Code>NoSuchKey</Code></Error>"

    def serve(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        signer = re.search(r"(?:Credential=|Bearer )(\w+)", self.headers.get("Authorization", ""))
        who = signer[1] if signer else self.headers.get("X-Consul-Token", "nobody")
        note, status, answer = self.answer(unquote(url.path), dict(parse_qsl(f"{url.query}&{body.decode()}")), who)
        with Path("seen").open("a") as seen:
            seen.write(note and note + "\n")
        text = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response_only(status)
        for name, value in {"Content-Length": len(text), "X-Consul-Index": 1, "X-Consul-LastContact": 0}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_HEAD = do_POST = do_CONNECT = serve  # noqa: N815


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
Path("port").write_text(str(server.server_port))
server.serve_forever()
