"""What Azurite lacks of a cloud: its addresses, sign-in, CI systems' tokens, and the resource manager.

Each token that it issues is noted, with its proof. With the argument `sas` it prints a SAS for the account. Its faults:

    refuse  denies every write of a blob's contents
    revoke  ends the tokens that have been issued, once
"""

import base64
import hmac
import json
import sys
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from gateway import Answer, Call, document, end_fault, fault, forward, note, run

KEY = b"fake"
issued: set[str] = set()


def sas() -> str:
    fields = {
        "sp": "rwdlac",
        "ss": "b",
        "srt": "sco",
        "st": "",
        "se": "2099-01-01",
        "sip": "",
        "spr": "",
        "sv": "2019-02-02",
    }
    signature = hmac.digest(KEY, "\n".join(["tuff", *fields.values(), ""]).encode(), "sha256")
    return urlencode({name: value for name, value in fields.items() if value} | {"sig": base64.b64encode(signature)})


def issue(resource: str, proof: str) -> Answer:
    """Azurite reads a token's claims, and checks no signature."""
    note(f"{resource} by {proof}")
    now = time.time()
    claims = {"aud": resource, "iss": "https://sts.windows.net/a/", "iat": now, "nbf": now - 9, "exp": now + 3600}
    parts = (
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().strip("=") for part in ({"alg": "none"}, claims)
    )
    issued.add(token := ".".join([*parts, "AA"]))
    return document({"access_token": token, "expires_in": 3600})


def sign_in(call: Call) -> Answer:
    if call.path == "/ci" and call.token == "fake":
        if call.method == "POST":
            return document({"oidcToken": f"connection-{call.query['serviceConnectionId']}"})
        return document({"value": f"token-for-{call.query['audience']}"})
    form = dict(parse_qsl(call.body.decode()))
    proof = form.get("client_secret") or form.get("client_assertion", "wrong")
    if call.path != "/tenant/oauth2/v2.0/token" or form["client_id"] != "client" or proof.startswith("wrong"):
        return document({"error": "invalid_client"}, 401)
    if proof.count(".") == 2:
        Path(sys.argv[1], "assertion").write_text(proof)
        proof = "certificate " + json.loads(base64.urlsafe_b64decode(proof.partition(".")[0] + "=="))["kid"].strip("=")
    return issue(form["scope"].removesuffix("/.default"), proof)


def manage(call: Call) -> Answer:
    account = "/subscriptions/subscription/resourceGroups/group/providers/Microsoft.Storage/storageAccounts/tuff"
    if call.path == "/metadata/endpoints":
        login = {"loginEndpoint": "https://login.test", "audiences": ["https://manager.test"], "tenant": "common"}
        services = {"resourceManager": "https://manager.test", "microsoftGraphResourceId": "https://graph.test"}
        return document({"name": "test", "authentication": login, "suffixes": {"storage": "storage.test"}} | services)
    if call.token in issued and call.path == account:
        return document({"properties": {"primaryEndpoints": {"blob": "https://tuff.blob.storage.test/"}}})
    if call.token in issued and call.path == f"{account}/listKeys":
        return document({"keys": [{"value": base64.b64encode(KEY).decode()}]})
    return document({}, 403)


def answer(call: Call) -> Answer:
    if fault() == "revoke":
        issued.clear()
        end_fault()
    if call.host == "login.test":
        return sign_in(call)
    if call.host == "manager.test":
        return manage(call)
    if call.path == "/identity" and call.headers.get("metadata") == "true":
        return issue(call.query["resource"], f"the identity {call.query.get('client_id')}")
    if call.token and call.token not in issued:
        return 401, {"x-ms-error-code": "InvalidAuthenticationInfo"}, b""
    if fault() == "refuse" and call.body:
        return 403, {"x-ms-error-code": "AuthorizationPermissionMismatch"}, b""
    return forward(call)


if sys.argv[1] == "sas":
    print(sas())
else:
    run(answer)
