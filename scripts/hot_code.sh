#!/bin/sh
# Rewrites hot-code.txt: the functions that run for the app's usual requests. It needs valgrind.
set -eu
cd "$(dirname "$0")/.."

binary=${1:?usage: scripts/hot_code.sh RELEASE_BINARY_WITH_SYMBOLS}
profile=$(mktemp) symbols=$(mktemp)
trap 'rm -f "$profile" "$symbols"' EXIT

request() { printf '{"jsonrpc":"2.0","id":1,"method":"%s","params":{"sessionId":"me"%s}}\n' "$1" "${2-}"; }
call_handler() {
    request invoke ',"target":"handler","pluginId":"hot-2","pluginRunId":"run-2","method":"'"$1"'","arguments":'"$2"
}
prose=$(yes 'Reading \"src\/main.rs\".\n好的。' | head -n 20 | tr -d '\n')
source=$(sed 's/\\/\\\\/g; s/"/\\"/g; s/$/\\n/' benches/host/plugin.js | tr -d '\n')
{
    cat docs/examples/first.ndjson
    request define ',"plugin":{"kind":"new","idPrefix":"hot"},"name":"A","purpose":"B","code":{"host":"'"$source"'"}'
    request run ',"pluginId":"hot-2","packageId":"pkg-2","mode":"run"'
    request invoke ',"target":"tool","name":"count_NUMBER","arguments":{"text":"a"}'
    call_handler llm/stream '{"request":{"systemPrompt":"'"$prose"'"},"event":{"kind":"text","text":"a colour"}}'
    call_handler memory/recall '{"messages":[{"content":"'"$prose"'","createdAtMilliseconds":1.5}]}'
    request context/sync ',"startingAtSeq":0,"events":[]'
    for method in ping inventory settings/describe contributions; do request "$method"; done
    request undefine ',"pluginId":"hot-2"'
} | valgrind -q --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file="$profile" "$binary" >/dev/null

# The linker may have several names for one function, and knows it by only one of them. A name holds its crates' hashes
# and offsets that depend on them, which differ from build to build and so become wildcards.
nm "$binary" >"$symbols"
sed -nE "s/^fn=([^']*).*/\1/p" "$profile" |
    awk 'NR == FNR { ran[$1]; next } { names[$1] = names[$1] "\n" $3 } $3 in ran { hot[$1] } END { for (at in hot) print names[at] }' - "$symbols" |
    sed -E '/^$/d; s/\..*//; s/Cs[0-9A-Za-z]{8,11}_/Cs*_/g; s/B[0-9A-Za-z]{1,2}_/B*_/g' | LC_ALL=C sort -u >hot-code.txt
