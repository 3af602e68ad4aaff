# shellcheck shell=bash
# Steps for the cases about encryption. `swordfish` is their secret.

export TF_VAR_secret=swordfish-swordfish

# encrypt METHOD [FALLBACK…]: sets TF_ENCRYPTION. A method is `plain`, or a digit that stands for a key. These keys are
# written out, since deriving one takes time by design.
encrypt() {
  local name address parts='' methods='' ends=''
  for name; do
    if [[ $name == plain ]]; then
      address=method.unencrypted.plain parts+=$'method "unencrypted" "plain" {}\n'
    else
      address=method.aes_gcm.k$name
      parts+="method \"aes_gcm\" \"k$name\" { keys = { encryption_key = [for _ in range(32) : $name] } }"$'\n'
    fi
    methods+="${ends:+$'fallback {\n'}method = $address"$'\n' ends+=$'}\n'
  done
  export TF_ENCRYPTION="${parts}state {"$'\n'"$methods$ends"
}

# sealed FILE…
sealed() {
  local file
  for file; do holds "$file" 'j["encryption_version"] == "v0"' || return; done
}

# leaks [PLACE…]: lists the files with the secret, as it is or in base64. It fails if there are none.
leaks() { grep -rlE 'swordfish|c3dvcmRmaXNo|b3JkZmlzaC1z|d29yZGZpc2gt' "${@:-.}" "$HOME" "$TMPDIR"; }

# says TEXT: as `printed`, for text that may be broken over lines.
says() { cat "$OUT" "$ERR" | sed 's/\x1b\[[0-9;]*m//g; s/│//' | tr -s '\n ' ' ' | grep -Eq -- "$1" || { cat "$ERR" && false; }; }
stopped() { exited 1 && says "$1"; }

# flip FILE OFFSET: changes one byte, to another that base64 has. A negative offset counts from the end.
flip() {
  python3 -c 'import sys
data, at = bytearray(open(sys.argv[1], "rb").read()), int(sys.argv[2])
data[at] = 66 if data[at] == 65 else 65
open(sys.argv[1], "wb").write(data)' "$@"
}

# stored FILE: what each key provider has left there, as one JSON object.
stored() {
  python3 -c 'import base64, json, sys
print(json.dumps({name: json.loads(base64.b64decode(text)) for name, text in json.load(open(sys.argv[1]))["meta"].items()}))' "$1"
}

# provide TYPE ARGUMENTS: sets TF_ENCRYPTION to use one key provider, named main.
provide() {
  TF_ENCRYPTION=$(printf 'key_provider "%s" "main" {\n%b\n}\nmethod "aes_gcm" "main" { keys = key_provider.%s.main }
state { method = method.aes_gcm.main }' "$1" "$2" "$1")
  export TF_ENCRYPTION
}

# take_turns: the engine and OpenTofu each read what the other has written.
take_turns() {
  rm -f terraform.tfstate*
  opentofu tf_apply
  check "OpenTofu writes a state" sealed terraform.tfstate
  tf plan -detailed-exitcode
  check "the engine reads it" exited 0
  tf_apply -var secret=marlin
  check "and writes its own" exited 0
  opentofu tf output -raw secret
  check "which OpenTofu reads" printed marlin
  check "no file has the secret" not leaks
}

[[ -e main.tf ]] || cat >main.tf <<'END'
variable "secret" {}
resource "terraform_data" "r" { input = var.secret }
output "secret" { value = terraform_data.r.output }
END
