# shellcheck shell=bash
# Steps that give what a plan does in a few words.

# planned ARGS…: saves a plan, and prints a line for each change and each deferral.
planned() {
  tf plan -input=false -out=tfplan "$@"
  : >"$SCRATCH/planned"
  [[ $STATUS == 1 ]] || terraform show -json tfplan | python3 -c 'import json, sys
plan = json.load(sys.stdin)
for it in plan.get("resource_changes", []):
    if it["mode"] != "ephemeral" and (it["change"]["actions"] != ["no-op"] or "previous_address" in it):
        notes = [it.get("action_reason"), it.get("previous_address"), "importing" in it["change"] and "imported"]
        print(it["address"], *it["change"]["actions"], *filter(None, notes))
for it in plan.get("deferred_changes", []):
    print(it["resource_change"]["address"], "waits", it["reason"])' | tee "$SCRATCH/planned"
}

# plans LINE…: whether the last `planned` succeeded and printed just these lines, in any order.
plans() { [[ $STATUS != 1 ]] && diff <(sort "$SCRATCH/planned") <(printf '%s\n' "$@" | grep . | sort); }

# owners: the provider that the state names for each object.
owners() {
  python3 -c 'import json
for it in json.load(open("terraform.tfstate"))["resources"]:
    for one in it["instances"]:
        print(it.get("module", "root"), it["name"], one.get("index_key"), it.get("provider"), one.get("provider"))'
}
