#!/bin/sh
# Runs the four clients and compares with expected/, whose figures are worked out in the clients' comments.
# No figure rests on a built-in calibration, so every later release must give the same.
# Usage: check.sh BUILD_FOLDER VCOST [PYTHON]   (absolute paths; the package on PYTHONPATH)
set -eu
cd "$(dirname "$0")"
plugin=$1/released_plugin.so
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$1/released" "$plugin" "$work" >"$work/main.txt"
"$1/released_c" "$plugin" "$work/c.json" >"$work/c.txt"
./commands.sh "$2" "$plugin" "$work" >"$work/commands.txt"
[ $# -lt 3 ] || "$3" -B client.py "$plugin" "$work" >"$work/client.txt"
for got in "$work"/*.txt; do
  diff -u "expected/${got##*/}" "$got"
done
echo same
