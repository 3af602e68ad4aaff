# shellcheck shell=bash
# The ways in which people's editors save text. Needs python3.

# shellcheck disable=SC2034 # cases read it
FORMS='utf-8:crlf utf-16-le:crlf utf-16-be:cr'

# save FORM FROM TO: writes a copy with a byte order mark, in that encoding and with those line endings.
save() {
  python3 -c '
import pathlib, sys
encoding, ending = sys.argv[1].split(":")
text = pathlib.Path(sys.argv[2]).read_text().replace("\n", {"crlf": "\r\n", "cr": "\r"}[ending])
pathlib.Path(sys.argv[3]).write_bytes(("\ufeff" + text).encode(encoding))' "$@"
}
