#!/bin/sh
# Rewrites hot-code.txt: the Rust functions that run from the start to a first tool's result. It needs valgrind.
set -eu
cd "$(dirname "$0")/.."

binary=${1:?usage: scripts/hot_code.sh RELEASE_BINARY_WITH_SYMBOLS}
profile=$(mktemp)
trap 'rm -f "$profile"' EXIT

request() { printf '{"jsonrpc":"2.0","id":1,"method":"%s","params":{"sessionId":"me"%s}}\n' "$1" "${2-}"; }
source=$(sed 's/\\/\\\\/g; s/"/\\"/g; s/$/\\n/' benches/host/plugin.js | tr -d '\n')
{
    cat docs/examples/first.ndjson
    request define ',"plugin":{"kind":"new","idPrefix":"hot"},"name":"A","purpose":"B","code":{"host":"'"$source"'"}'
    request run ',"pluginId":"hot-2","packageId":"pkg-2","mode":"run"'
    request invoke ',"target":"tool","name":"count_NUMBER","arguments":{"text":"a"}'
    request context/sync ',"startingAtSeq":0,"events":[]'
    for method in ping inventory settings/describe contributions; do request "$method"; done
} | valgrind -q --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file="$profile" "$binary" >/dev/null

# A name ends in a hash that changes with every build, so that is left out.
sed -nE "s/^fn=(_ZN.*)17h[0-9a-f]{16}E.*/\1/p" "$profile" | LC_ALL=C sort -u >hot-code.txt
