"""A registry on loopback for the cases, and the means to publish to it. registry.sh wraps it.

It serves the folder `site` over TLS, and logs each request to `requests`. Beside a file NAME, `NAME.headers` holds
headers to send, and `NAME.faults` holds a line for each request that is to fail: a status, or `cut`.
If `site/token` exists, everything under /v1/ and /mirror/ but archives needs that token.
"""

import base64
import hashlib
import json
import ssl
import subprocess
import sys
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

ROOT = Path(sys.argv[1])
SITE = ROOT / "site"


class Handler(BaseHTTPRequestHandler):
    challenge = ""

    def answer(self, status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        authorization = self.headers.get("Authorization", "-")
        with (ROOT / "requests").open("a") as log:
            print(url.path, authorization, file=log)
        token = SITE / "token"
        if url.path == "/authorize":
            query = dict(parse_qsl(url.query))
            Handler.challenge = query["code_challenge"]
            back = urlencode({"code": "granted", "state": query["state"]})
            self.answer(302, headers={"Location": f"{query['redirect_uri']}?{back}"})
        elif (
            url.path.startswith(("/v1/", "/mirror/"))
            and not url.path.endswith(".zip")
            and token.exists()
            and authorization != f"Bearer {token.read_text().strip()}"
        ):
            self.answer(401)
        else:
            self.send_file(SITE / unquote(url.path).lstrip("/"))

    def send_file(self, path: Path) -> None:
        faults, headers = Path(f"{path}.faults"), Path(f"{path}.headers")
        fault, _, later = faults.read_text().partition("\n") if faults.exists() else ("", "", "")
        if fault:
            faults.write_text(later)
        if not path.is_file():
            self.answer(404)
        elif fault == "cut":
            self.answer(200, path.read_bytes()[:10], {"Content-Length": str(path.stat().st_size)})
        elif fault:
            self.answer(int(fault))
        else:
            lines = headers.read_text().splitlines() if headers.exists() else []
            self.answer(200, path.read_bytes(), dict(line.split(": ", 1) for line in lines))

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if form["code"] == "granted" and proof.decode().rstrip("=") == Handler.challenge:
            self.answer(200, b'{"access_token": "from-oauth", "token_type": "bearer"}')
        else:
            self.answer(400)


def serve() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(ROOT / "certificate.pem", ROOT / "key.pem")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    login = {"client": "cli", "grant_types": ["authz_code"], "authz": "/authorize", "token": "/token"}
    services = {"providers.v1": "/v1/providers/", "modules.v1": "../v1/modules/", "login.v1": login}
    write(SITE / ".well-known/terraform.json", json.dumps(services))
    write(ROOT / "host", f"127.0.0.1:{server.server_port}")
    server.serve_forever()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def gpg(*arguments: str) -> bytes:
    command = ["gpg", "--homedir", str(ROOT / "gnupg"), "--batch", "--yes", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout


def publish_provider(platform: str, name: str, version: str) -> None:
    """Publishes a stand-in for acme/NAME, for this platform and for plan9_mips. Its hashes never vary."""
    files = SITE / "files"
    files.mkdir(exist_ok=True)
    sums = {}
    for target, content in {platform: "native", "plan9_mips": "foreign"}.items():
        archive = files / f"terraform-provider-{name}_{version}_{target}.zip"
        entry = zipfile.ZipInfo(f"terraform-provider-{name}_v{version}")
        entry.external_attr = 0o100755 << 16
        with zipfile.ZipFile(archive, "w") as package:
            package.writestr(entry, f"{name} {version} {content}")
        sums[target] = (hashlib.sha256(archive.read_bytes()).hexdigest(), archive.name)
    listing = files / f"{name}_{version}_SHA256SUMS"
    write(listing, "".join(f"{digest}  {filename}\n" for digest, filename in sums.values()))
    gpg("--detach-sign", str(listing))
    base = SITE / "v1/providers/acme" / name
    for target, (digest, filename) in sums.items():
        system, architecture = target.split("_")
        download = {
            "protocols": ["5.0"],
            "os": system,
            "arch": architecture,
            "filename": filename,
            "download_url": f"/files/{filename}",
            "shasums_url": f"/files/{listing.name}",
            "shasums_signature_url": f"/files/{listing.name}.sig",
            "shasum": digest,
            "signing_keys": {"gpg_public_keys": [{"ascii_armor": gpg("--armor", "--export").decode()}]},
        }
        write(base / version / "download" / system / architecture, json.dumps(download))
    versions = [{"version": path.name, "protocols": ["5.0"]} for path in base.iterdir() if path.is_dir()]
    write(base / "versions", json.dumps({"versions": versions}))


def publish_module(name: str, version: str, location: str) -> None:
    """Publishes acme/NAME/any, whose files are at LOCATION."""
    base = SITE / "v1/modules/acme" / name / "any"
    write(base / version / "download", "")
    write(base / version / "download.headers", f"X-Terraform-Get: {location}")
    versions = [{"version": path.name} for path in base.iterdir() if path.is_dir()]
    write(base / "versions", json.dumps({"modules": [{"versions": versions}]}))


if sys.argv[2] == "serve":
    serve()
elif sys.argv[2] == "provider":
    publish_provider(*sys.argv[3:])
else:
    publish_module(*sys.argv[3:])
