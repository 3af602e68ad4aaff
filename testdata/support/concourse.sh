# shellcheck shell=bash
# Steps that drive the Concourse resource as Concourse does: through links, each in a fresh copy of the folder `inputs`.
# Set $backend to the JSON members that choose the backend, and $source to any others.

RESOURCE=$SCRATCH/opt/resource
mkdir -p "$RESOURCE"
for name in check in out; do ln -s "$(command -v terraform)" "$RESOURCE/$name"; done
export EVENTS=$PWD/events
touch "$EVENTS"
backend='"backend_type": "pg", "backend_config": {"conn_str": "'${PG_CONN_STR:-}'"}'
source='"env_name": "staging"'
version=null

request() { echo "{\"source\": {$backend${source:+, $source}}, \"version\": $version, \"params\": {$1}}"; }

resource() {
  "$RESOURCE/$1" "${@:3}" <<<"$(request "$2")" >"$OUT" 2>"$ERR"
  # shellcheck disable=SC2034 # steps.sh reads it
  STATUS=$?
}

new_build() { rm -rf build && cp -a inputs build; }

# put PARAMS: also sets $version, if it succeeds.
put() {
  new_build
  resource out "\"terraform_source\": \"repo\"${1:+, $1}" "$PWD/build"
  exited 0 && version=$(python3 -c 'import json, sys; print(json.dumps(json.load(sys.stdin)["version"]))' <"$OUT")
}

# get PARAMS: fills the folder `inputs/got`, which the next put can use.
get() { rm -rf inputs/got && mkdir inputs/got && resource in "${1:-}" "$PWD/inputs/got"; }

succeeded() { exited 0 || { cat "$ERR" && false; }; }
refused() { { exited 1 && tr -s '\n│ ' ' ' <"$ERR" | sed 's/\x1b\[[0-9;]*m//g' | tr -s ' ' | grep -Eq -- "$1"; } || { cat "$ERR" && false; }; }
shows() { succeeded && holds "$OUT" "{'name': '$1', 'value': r'''$2'''} in j['metadata']"; }

# happened EVENTS: what provisioners have logged since it was last asked, on one line.
happened() {
  local events
  events=$(xargs <"$EVENTS")
  : >"$EVENTS"
  echo "$events"
  [[ $events == "$1" ]]
}

# workspaces NAMES: those of the pg backend.
workspaces() {
  mkdir -p "$SCRATCH/inspect"
  echo '{"terraform": {"backend": {"pg": {}}}}' >"$SCRATCH/inspect/main.tf.json"
  terraform -chdir="$SCRATCH/inspect" init >/dev/null
  terraform -chdir="$SCRATCH/inspect" workspace list | tr -d '*' | xargs | tee /dev/stderr | grep -qx -- "$1"
}
