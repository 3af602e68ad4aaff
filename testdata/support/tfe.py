"""A mock of HCP Terraform's API for state, at tfe.test. It has not been compared with a real server. Its faults:

refuse  denies every new state
hide    answers 404 for a workspace's state, as to a token that may not read it
vanish  answers 404 for a workspace, as to a token that may not see it
mute    shows no lock's reason
pass    gives a released lock to another run at once, and answers 502
stick   fails every try of the next unlock
old     has no safe-delete
guard   denies a safe-delete, as for objects that the server knows of
"""

import base64
import hashlib
import itertools
import json
from dataclasses import dataclass, field
from typing import Any

from gateway import Answer, Call, document, end_fault, fault, run

Json = dict[str, Any]
# How often the client sends one request.
TRIES = 6


@dataclass
class Workspace:
    attributes: Json
    tags: dict[str, str] = field(default_factory=dict)
    project: str | None = None
    version: str | None = None


# A workspace's id is its name, and a project's too.
workspaces: dict[str, Workspace] = {}
projects: set[str] = set()
versions: dict[str, Json] = {}
failed_unlocks = itertools.count(1)


def data(value: object, status: int = 200) -> Answer:
    return document({"data": value}, status)


def refusal(status: int) -> Answer:
    return document({"errors": [{"status": str(status), "title": "refused"}]}, status)


def resource(kind: str, name: str, attributes: Json) -> Json:
    return {"type": kind, "id": name, "attributes": attributes}


def show(name: str) -> Json:
    workspace = workspaces[name]
    current = workspace.version and {"type": "state-versions", "id": workspace.version}
    hidden = {"locked-reason": None} if fault() == "mute" else {}
    shown = resource("workspaces", name, workspace.attributes | {"tag-names": list(workspace.tags)} | hidden)
    return shown | {"relationships": {"current-state-version": {"data": current}}}


def show_version(name: str) -> Answer:
    links = {f"hosted-{kind}-url": f"https://tfe.test/files/{name}" for kind in ("state-download", "state-upload")}
    return data(resource("state-versions", name, links | {"hosted-json-state-upload-url": "https://tfe.test/void"}))


def store(name: str, state: bytes) -> Answer:
    version = versions[name]
    if hashlib.md5(state).hexdigest() != version["md5"]:
        return refusal(422)
    version["text"], workspaces[version["workspace"]].version = state, name
    return show_version(name)


def tags(items: list[Json]) -> dict[str, str]:
    return {tag.get("key") or tag["name"]: tag.get("value", "") for tag in (item["attributes"] for item in items)}


def listing(query: dict[str, str]) -> Answer:
    """One to a page."""
    pairs = {key: query[name.replace("key", "value")] for name, key in query.items() if name.endswith("[key]")}
    names = [
        name
        for name, workspace in workspaces.items()
        if query.get("search[name]", "") in name
        and all(tag in workspace.tags for tag in query.get("search[tags]", "").split(",") if tag)
        and all(workspace.tags.get(key) == value for key, value in pairs.items())
        and query.get("filter[project][id]") in (None, workspace.project)
    ]
    page = int(query.get("page[number]", 1))
    pages = {"current-page": page, "total-pages": max(len(names), 1), "next-page": page + 1 if names[page:] else None}
    return document({"data": [show(name) for name in names[page - 1 : page]], "meta": {"pagination": pages}})


def in_organization(call: Call, path: list[str], given: Any) -> Answer:
    match call.method, path:
        case "GET", ["entitlement-set"]:
            return data(resource("entitlement-sets", "acme", {"operations": True}))
        case "GET", ["projects"]:
            found = [resource("projects", name, {"name": name}) for name in projects]
            return document({"data": found, "meta": {"pagination": {"current-page": 1, "total-pages": 1}}})
        case "POST", ["projects"]:
            projects.add(name := given["attributes"]["name"])
            return data(resource("projects", name, {"name": name}), 201)
        case "GET", ["workspaces"]:
            return listing(call.query)
        case "POST", ["workspaces"] if (name := given["attributes"]["name"]) not in workspaces:
            related = {kind: link["data"] for kind, link in given.get("relationships", {}).items()}
            attributes = {"locked": False, "execution-mode": "local"} | given["attributes"]
            labels = tags(related.get("tags", []) + related.get("tag-bindings", []))
            workspaces[name] = Workspace(attributes, labels, related.get("project", {}).get("id"))
            return data(show(name), 201)
        case _, ["workspaces", name, *rest] if name in workspaces and fault() != "vanish":
            return in_workspace(call, name, rest, given)
    return refusal(404)


def in_workspace(call: Call, name: str, path: list[str], given: Any) -> Answer:
    workspace = workspaces[name]
    current = versions.get(workspace.version or "")
    match call.method, path:
        case (("GET" | "PATCH"), []):
            workspace.attributes |= (given or {}).get("attributes", {})
        case ("POST", ["relationships", "tags"]) | ("PATCH", ["tag-bindings"]):
            workspace.tags |= tags(given)
        case "GET", ["tag-bindings"]:
            return data(
                [resource("tag-bindings", key, {"key": key, "value": it}) for key, it in workspace.tags.items()]
            )
        case "POST", ["actions", "unlock"] if fault() == "pass":
            workspace.attributes["locked-reason"] = "another run"
            end_fault()
            return refusal(502)
        case "POST", ["actions", "unlock"] if fault() == "stick":
            if next(failed_unlocks) % TRIES == 0:
                end_fault()
            return 503, {"retry-after": "0"}, b""
        case "POST", ["actions", "lock" | "unlock" | "force-unlock" as action]:
            if workspace.attributes["locked"] == (action == "lock"):
                return refusal(409)
            workspace.attributes |= {
                "locked": action == "lock",
                "locked-reason": given and given["attributes"]["reason"],
            }
        case "POST", ["actions", "safe-delete"] if fault() == "old":
            return refusal(404)
        case "POST", ["actions", "safe-delete"] if fault() == "guard" or workspace.attributes["locked"]:
            return refusal(409)
        case "POST", ["actions", "safe-delete"] if current and json.loads(current["text"])["resources"]:
            return refusal(409)
        case ("POST", ["actions", "safe-delete"]) | ("DELETE", []):
            del workspaces[name]
            return 204, {}, b""
        case "GET", ["current-state-version"] if workspace.version and fault() != "hide":
            return show_version(workspace.version)
        case "GET", ["current-state-version-outputs"] if current:
            outputs = json.loads(base64.b64decode(current["json-state-outputs"])).items()
            shown = ({"name": key, "detailed-type": output["type"]} | output for key, output in outputs)
            return data([resource("state-version-outputs", output["name"], output | {"type": ""}) for output in shown])
        case "POST", ["state-versions"]:
            new = given["attributes"] | {"workspace": name}
            follows = not current or (new["lineage"] == current["lineage"] and new["serial"] > current["serial"])
            if fault() == "refuse" or not workspace.attributes["locked"] or not (follows or new["force"]):
                return refusal(409)
            versions[version := f"sv-{len(versions)}"] = new
            return store(version, base64.b64decode(new["state"])) if "state" in new else show_version(version)
        case _:
            return refusal(404)
    return data(show(name))


def answer(call: Call) -> Answer:
    match call.method, call.path.split("/")[1:]:
        case "GET", [".well-known", "terraform.json"]:
            return document({"tfe.v2": "/api/", "tfe.v2.1": "/api/"})
        case ("GET", ["api", "ping"]) | ("PUT", ["void"]):
            return 204, {"tfp-api-version": "2.6"}, b""
        case "PUT", ["files", name]:
            return store(name, call.body)
        case _ if call.token != "fake":
            return refusal(401)
        case "GET", ["files", name]:
            return 200, {}, versions[name]["text"]
        case "GET", ["api", "state-versions", name]:
            return show_version(name)
        case (_, ["api", "organizations", "acme", *path]) | (_, ["api", *path]):
            return in_organization(call, path, json.loads(call.body or "{}").get("data"))
    return refusal(404)


run(answer)
