# shellcheck shell=bash
# Makes NAME.crt and NAME.key. `authority` has issued `issued`, for localhost, and `consul`, for server.consul.test.
# `other`, `short` (1,024 bits) and `old` (version 1) have signed themselves, for localhost. Needs openssl.

certificate() {
  openssl req -x509 -nodes -days 2 -subj "/CN=$1" -addext "subjectAltName=DNS:$2" -keyout "$1.key" -out "$1.crt" "${@:3}"
}
{
  curve=(-newkey ec -pkeyopt ec_paramgen_curve:P-256)
  issued=("${curve[@]}" -CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE)
  certificate authority authority.test "${curve[@]}"
  certificate other localhost "${curve[@]}"
  certificate short localhost -newkey rsa:1024
  certificate issued localhost "${issued[@]}"
  certificate consul server.consul.test "${issued[@]}"
  openssl req -new "${curve[@]}" -nodes -subj /CN=localhost -keyout old.key -out old.csr
  # OpenSSL makes version 1 by itself before 3.2, and has the option from then on.
  openssl req -x509v1 -key old.key -subj /CN=localhost -out old.crt ||
    openssl x509 -req -in old.csr -signkey old.key -out old.crt
} 2>"$SCRATCH/openssl.log"
