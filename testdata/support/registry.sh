# shellcheck shell=bash
# Sourcing this starts a registry at $HOST that serves $SITE, and puts $HOST in place of HOST in the case's files.
# A case that does so needs python3, openssl and gpg. registry.py says what the server can do.

REGISTRY=$SCRATCH/registry
SITE=$REGISTRY/site
PLATFORM=$(terraform version -json | python3 -c 'import json, sys; print(json.load(sys.stdin)["platform"])')
registry_program=$(dirname "${BASH_SOURCE[0]}")/registry.py
registry_gpg() { gpg --homedir "$REGISTRY/gnupg" --batch --quiet --passphrase '' "$@"; }

# publish_provider NAME VERSION. As with the largest publishers, a subkey does the signing.
publish_provider() {
  if [[ ! -d $REGISTRY/gnupg ]]; then
    mkdir -m 700 "$REGISTRY/gnupg"
    registry_gpg --quick-generate-key publisher@example.test rsa2048 cert never
    registry_gpg --quick-add-key "$(registry_gpg --list-keys --with-colons | awk -F: '/^fpr/ { print $10; exit }')" rsa2048 sign
  fi 2>/dev/null
  python3 "$registry_program" "$REGISTRY" provider "$PLATFORM" "$@"
}

# publish_module NAME VERSION LOCATION
publish_module() { python3 "$registry_program" "$REGISTRY" module "$@"; }

lock() { sed '/^#/d; /^$/d' .terraform.lock.hcl; }

mkdir -p "$SITE/files"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry -days 2 \
  -addext subjectAltName=IP:127.0.0.1 -keyout "$REGISTRY/key.pem" -out "$REGISTRY/certificate.pem" 2>/dev/null
export SSL_CERT_FILE=$REGISTRY/certificate.pem
unset TF_CLI_CONFIG_FILE
python3 "$registry_program" "$REGISTRY" serve 2>"$REGISTRY/log" &
registry_server=$!
trap 'kill "$registry_server"; gpgconf --homedir "$REGISTRY/gnupg" --kill gpg-agent 2>/dev/null' EXIT
await test -s "$REGISTRY/host" || exit
HOST=$(<"$REGISTRY/host")
grep -rl HOST . | xargs -r sed -i "s/HOST/$HOST/g"
