# shellcheck shell=bash
# What every backend with a lasting lock must do. Source two_runs.sh first.

lock_id() { terraform force-unlock -force none 2>&1 | awk '$1 == "ID:" { print $2 }'; }
break_lock() { terraform force-unlock -force "$(lock_id)"; }
is_locked_out() { not add none && printed 'Error acquiring the state lock'; }

# hold_lock: starts an apply in the second folder that waits for approval. release_lock declines it.
hold_lock() {
  rm -f "$SCRATCH"/{answer,holder} && mkfifo "$SCRATCH/answer" && exec 3<>"$SCRATCH/answer"
  elsewhere terraform apply -var name=none <&3 &>"$SCRATCH/holder" &
  lock_holder=$!
  await grep -qs 'Enter a value' "$SCRATCH/holder"
}
release_lock() { echo no >&3 && wait "$lock_holder"; }

# drill KIND SETTINGS: moves a local state to that backend, and leaves the objects a to g in it.
# The case defines `deny` and `allow`, between which the backend takes no state.
drill() {
  add a
  printf 'terraform {\nbackend "%s" {\n%b\n}\n}\n' "$1" "$2" >backend.tf
  check "a local state is migrated" terraform init -migrate-state -force-copy

  reference begin b
  check "Terraform's lock keeps Tuff out" is_locked_out
  check "Terraform goes on from Tuff's state" finish
  begin c
  check "Tuff's lock keeps Terraform out" reference is_locked_out
  check "Tuff goes on from Terraform's state" finish

  rm started && touch hold
  terraform apply -auto-approve -var name=d -target 'terraform_data.object["d"]' &>/dev/null &
  await test -e started
  { kill -KILL $! && wait $!; } 2>/dev/null
  rm hold
  check "a wrong id leaves a dead run's lock" not terraform force-unlock -force 00000000-0000-0000-0000-000000000000
  check "the right id releases it" break_lock
  begin e
  check "the journal's results are stored" stored "a b c d"
  break_lock >/dev/null
  check "a broken lock is taken again" finish

  begin f
  break_lock >/dev/null
  hold_lock
  check "a run whose lock another has taken fails" not finish
  check "and leaves that lock" is_locked_out
  release_lock
  begin g
  deny
  check "a run whose write is refused fails" not finish
  allow
  break_lock &>/dev/null
  check "the next run stores what those could not" terraform plan -var name=g
  check "nothing is lost" stored "a b c d e f g"
}

# check_deletion NAME: deletes that workspace, which must not be the current one, but not from under another run.
check_deletion() {
  TF_WORKSPACE=$1 hold_lock
  check "a workspace whose lock is held is not deleted" not terraform workspace delete -force "$1"
  check "not even without locking" not terraform workspace delete -force -lock=false "$1"
  release_lock
  check "then it is" terraform workspace delete -force "$1"
}

# is_read KIND CONFIG: whether terraform_remote_state finds the state's output.
is_read() {
  mkdir -p reader
  printf 'data "terraform_remote_state" "it" {\nbackend = "%s"\nconfig = {\n%b\n}\n}\n' "$1" "$2" >reader/main.tf
  echo 'output "seen" { value = data.terraform_remote_state.it.outputs.kept }' >>reader/main.tf
  terraform -chdir=reader plan -no-color | grep 'seen = "here"'
}

echo 'output "kept" { value = "here" }' >output.tf
