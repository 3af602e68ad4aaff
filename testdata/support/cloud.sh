# shellcheck shell=bash
# Starts cloud.py at $URL, and puts $URL in place of @URL@ in the case's files. Needs python3.
# It is also the proxy and the metadata server, so that a request for a real service stays on loopback.

python3 "$SUPPORT/cloud.py" 2>"$SCRATCH/cloud.log" &
cloud_server=$!
trap 'kill $cloud_server' EXIT
await test -s port
URL=http://127.0.0.1:$(<port)
grep -rl @URL@ . | xargs -r sed -i "s|@URL@|$URL|g"
unset "${!AWS_@}" "${!GOOGLE_@}" "${!CONSUL_@}" {http,https,no,all}_proxy {NO,ALL}_PROXY
export HTTP_PROXY=$URL HTTPS_PROXY=$URL AWS_EC2_METADATA_DISABLED=true GCE_METADATA_HOST=${URL#http://}

# attempt LABEL SETTINGS [VARIABLE=VALUE...]: runs init for the backend $backend with $usual and these settings.
# Prints its status, and what the server saw.
attempt() {
  rm -rf .terraform && : >seen
  printf 'terraform {\nbackend "%s" {\n%b\n%b\n}\n}\n' "${backend:?}" "${usual:-}" "$2" >backend.tf
  env "${@:3}" terraform init >"$OUT" 2>"$ERR"
  echo "$1: exit $?: $(awk '!seen[$0]++' seen | paste -sd ';')"
}

# sees LABEL EXPECTED SETTINGS [VARIABLE=VALUE...]: checks what attempt would print after the label.
sees() { check "$1" diff <(echo "$1: $2") - <<<"$(attempt "$1" "${@:3}")"; }
