# shellcheck shell=bash
# Starts the case's server.py, which imports mock.py, at $URL, and puts $URL in place of @URL@ in the case's files.
# It is also the proxy and the metadata server, so that a request for a real service stays on loopback. Needs python3.

PYTHONPATH=$SUPPORT python3 -B server.py 2>"$SCRATCH/server.log" &
mock_server=$!
trap 'kill $mock_server' EXIT
await test -s port
URL=http://127.0.0.1:$(<port)
grep -rl @URL@ . | xargs -r sed -i "s|@URL@|$URL|g"
unset "${!AWS_@}" "${!GOOGLE_@}" "${!CONSUL_@}" {http,https,no,all}_proxy {NO,ALL}_PROXY
export HTTP_PROXY=$URL HTTPS_PROXY=$URL GCE_METADATA_HOST=${URL#http://}
export AWS_EC2_METADATA_DISABLED=true AWS_EC2_METADATA_SERVICE_ENDPOINT=$URL

# observe LABEL COMMAND...: prints the command's status, and each thing that the server has noted meanwhile, once.
observe() {
  : >seen
  "${@:2}" >"$OUT" 2>"$ERR"
  echo "$1: exit $?: $(sort -u seen | paste -sd ';')"
}

# attempt LABEL SETTINGS [VARIABLE=VALUE...]: observes a first init, for the backend $backend with $usual and these.
attempt() {
  rm -rf .terraform
  printf 'terraform {\nbackend "%s" {\n%b\n%b\n}\n}\n' "${backend:?}" "${usual:-}" "$2" >backend.tf
  observe "$1" env "${@:3}" terraform init
}

# says TEXT: whether the last step's errors have these words, however they are wrapped.
says() { sed 's/\x1b\[[0-9;]*m//g; s/│//' "$ERR" | tr -s ' \n' ' ' | grep -q -- "$1"; }
