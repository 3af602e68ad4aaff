"""Makes the real registry look like a public one, at registry.test.

It wants a token from tokens.test, lists one tag to a page, and sends downloads to blobs.test. Its faults:

    blobs, manifests  adds a byte to each of those
    page              answers 404 for each page of tags but the first
    moved             redirects requests for tokens to blobs.test
"""

import base64
import json
from dataclasses import replace

from gateway import Answer, Call, document, fault, forward, note, run

PASSWORD = "Basic " + base64.b64encode(b"tuff:fake").decode()


def answer(call: Call) -> Answer:
    given = call.headers.get("authorization")
    if call.host == "tokens.test" and fault() == "moved":
        return 307, {"location": "https://blobs.test/"}, b""
    if call.host == "blobs.test" and call.body:
        note("a body has followed a redirect")
    if fault() == "page" and "last" in call.query:
        return document({}, 404)
    if call.host == "tokens.test":
        who = (
            "refresh token" if b"refresh_token=fake" in call.body else {PASSWORD: "password", None: "nobody"}.get(given)
        )
        note(f"a token for {who}")
        return document({"token": "fake"}) if who else document({}, 401)
    if call.host == "blobs.test" and given:
        return document("credentials have followed a redirect", 400)
    if call.host == "registry.test" and call.token != "fake":
        return 401, {"www-authenticate": 'Bearer realm="https://tokens.test/",service="registry.test"'}, b""
    if call.host == "registry.test" and "/blobs/" in call.path:
        return 307, {"location": f"https://blobs.test{call.path}"}, b""
    status, headers, body = forward(replace(call, headers=call.headers | {"authorization": PASSWORD}))
    if call.path.endswith("/tags/list") and status == 200:
        tags = sorted(tag for tag in json.loads(body)["tags"] if tag > call.query.get("last", ""))
        link = {"link": f'<{call.path}?last={tags[0]}>; rel="next"'} if tags[1:] else {}
        return 200, link, json.dumps({"tags": tags[:1]}).encode()
    return status, headers, body + b" " * (f"/{fault()}/" in call.path)


run(answer)
