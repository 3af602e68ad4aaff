# shellcheck shell=bash
# Starts state_server.py in the working folder, and points the http backend at it.

python3 "$SUPPORT/state_server.py" &
state_server=$!
trap 'kill $state_server' EXIT
await test -s port
TF_HTTP_ADDRESS=http://127.0.0.1:$(<port)/state
export TF_HTTP_ADDRESS TF_HTTP_RETRY_MAX=0
