# shellcheck shell=bash
# Steps for two runs that share a remote state. The case provides backend.tf. Needs python3.

# relay URL: starts relay.py in front of a service, and sets $RELAY.
relay() {
  python3 "$SUPPORT/relay.py" "$1" 2>"$SCRATCH/relay.log" &
  # shellcheck disable=SC2064 # the jobs are those of now
  trap "kill $(jobs -p | xargs)" EXIT
  await test -s relay-port
  # shellcheck disable=SC2034 # cases read it
  RELAY=http://127.0.0.1:$(<relay-port)
}

cat >main.tf <<'END'
variable "name" {}

resource "terraform_data" "object" {
  for_each = toset([var.name])
  provisioner "local-exec" { command = "touch started; while [ -e hold ]; do sleep 0.05; done" }
}
END

# So that no snapshot races with the other run.
export TF_STATE_PERSIST_INTERVAL=3600

# add NAME [OPTION...]: applies one more object.
add() {
  terraform apply -auto-approve -no-color -var "name=$1" -target "terraform_data.object[\"$1\"]" "${@:2}" >"$OUT" 2>"$ERR"
  STATUS=$?
  exited 0 || { cat "$ERR" && false; }
}

# begin NAME [OPTION...] and finish: as add, with a pause between reading the state and writing it.
begin() {
  rm -f started && touch hold
  OUT=$SCRATCH/held.out ERR=$SCRATCH/held.err add "$@" >/dev/null &
  held_run=$!
  await test -e started
}
finish() {
  rm hold
  wait "$held_run"
  # shellcheck disable=SC2034 # steps.sh reads it
  STATUS=$?
  cp "$SCRATCH/held.out" "$OUT" && cp "$SCRATCH/held.err" "$ERR"
  exited 0 || { cat "$ERR" && false; }
}

# elsewhere COMMAND...: runs it in a second working folder.
elsewhere() {
  mkdir -p "$SCRATCH/other/.terraform"
  cp ./*.tf "$SCRATCH/other" && cp .terraform/terraform.tfstate "$SCRATCH/other/.terraform"
  (cd "$SCRATCH/other" && "$@")
}

# stored NAMES: the objects in the backend.
stored() { elsewhere terraform state list | cut -d '"' -f 2 | xargs | tee /dev/stderr | grep -qx -- "$1"; }

# overtaken FIRST SECOND [OPTION...]: a run adds SECOND while the one that adds FIRST is under way.
overtaken() {
  begin "$1" "${@:3}"
  check "another run stores $2 meanwhile" elsewhere add "$2" "${@:3}"
  check "the run that was overtaken fails" not finish
  check "it keeps $1 in errored.tfstate" grep -q "\"$1\"" errored.tfstate
  rm -f errored.tfstate .terraform/*journal*
}
