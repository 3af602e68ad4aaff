"""Google's Cloud KMS and Azure's Key Vault, with Entra ID's sign-in. Neither has an emulator from its maker.

Nothing is encrypted: a cipher text is a random name for what was sent, and opens only with all that it was made with.
Each call to a key is noted.
"""

import base64
import json
import secrets
from urllib.parse import parse_qsl

from gateway import Answer, Call, document, note, run

GOOGLE_KEY = "/v1/projects/p/locations/global/keyRings/r/cryptoKeys/k"
VAULT = "https://vault.test"
ALGORITHMS = {"rsa": "RSA-OAEP-256", "aes": "A256GCM"}
kept: dict[str, str] = {}


def google(call: Call) -> Answer:
    key, _, action = call.path.partition(":")
    if call.token != "fake":
        return document({"error": {"status": "UNAUTHENTICATED"}}, 401)
    if key != GOOGLE_KEY:
        return document({"error": {"status": "NOT_FOUND"}}, 404)
    body = json.loads(call.body)
    associated = body.get("additionalAuthenticatedData")
    note(f"{action} {associated}")
    if action == "encrypt":
        name = base64.b64encode(secrets.token_bytes(40)).decode()
        kept[f"{name} {associated}"] = body["plaintext"]
        return document({"name": f"{key[4:]}/cryptoKeyVersions/1", "ciphertext": name})
    if plain := kept.get(f"{body['ciphertext']} {associated}"):
        return document({"plaintext": plain})
    return document({"error": {"status": "INVALID_ARGUMENT"}}, 400)


def vault(call: Call) -> Answer:
    if call.token != VAULT:
        challenge = f'Bearer authorization="https://login.test/tenant", resource="{VAULT}"'
        return 401, {"www-authenticate": challenge}, b""
    _, key, *version, action = filter(None, call.path.split("/"))
    body = json.loads(call.body)
    if ALGORITHMS.get(key) != body["alg"] or "api-version" not in call.query:
        return document({"error": {"code": "BadParameter"}}, 400)
    note(f"{action} {key} {' '.join(version)}".strip())
    answer = {"kid": f"https://{call.host}/keys/{key}/first"}
    if action == "encrypt":
        answer |= {part: secrets.token_urlsafe(40) for part in (["value", "iv", "tag"] if key == "aes" else ["value"])}
        kept[str([key, ["first"], answer["value"], answer.get("iv"), answer.get("tag")])] = body["value"]
        return document(answer)
    if plain := kept.get(str([key, version, body["value"], body.get("iv"), body.get("tag")])):
        return document(answer | {"value": plain})
    return document({"error": {"code": "BadParameter"}}, 400)


def sign_in(call: Call) -> Answer:
    """A token is the name of what it is for."""
    if call.path == "/metadata/endpoints":
        login = {"authentication": {"loginEndpoint": "https://login.test"}, "suffixes": {"storage": "storage.test"}}
        return document({"resourceManager": "https://login.test"} | login)
    form = dict(parse_qsl(call.body.decode()))
    if form.get("client_secret") != "fake":
        return document({"error": "invalid_client"}, 401)
    return document({"access_token": form["scope"].removesuffix("/.default"), "expires_in": 3600})


run(lambda call: {"cloudkms.test": google, "tuff.vault.test": vault}.get(call.host, sign_in)(call))
