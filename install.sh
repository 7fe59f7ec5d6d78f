#!/bin/sh
# Installs cordis-host as PREFIX/bin/cordis-host. It runs under BusyBox, and is safe to run again.
set -eu

usage() {
    cat <<'END'
usage: sh install.sh [--prefix DIR] [--registry URL] [--mirror URL]

Installs DIR/bin/cordis-host (DIR is /usr/local by default) from the first of:
  1. the file cordis-host beside this script;
  2. URL/cordis-host, from the registry and then from the mirror, over HTTPS;
  3. a build with cargo, in a source checkout.
What it did not build must match the sha256 in the manifest.json beside it.
END
}

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit "${2:-1}"
}

manifest_field() {
    sed -n "s/.*\"$1\"[[:space:]]*:[[:space:]]*\"\\([^\"]*\\)\".*/\\1/p" "$here/manifest.json"
}

matches_checksum() {
    actual=$(sha256sum <"$candidate")
    [ "${actual%% *}" = "$checksum" ] && return
    printf 'install.sh: %s does not match the checksum in manifest.json\n' "$1" >&2
    return 1
}

# Alpine has only BusyBox's wget, which may be redirected to plain HTTP. The checksum is what is trusted.
download() {
    [ -n "$1" ] || return
    url=${1%/}/cordis-host
    if command -v curl >/dev/null; then
        curl --fail --silent --show-error --location --proto =https --proto-redir =https \
            --connect-timeout 30 --speed-limit 1 --speed-time 60 --output "$candidate" "$url" || return
    else
        timeout 600 wget -q -O "$candidate" "$url" || return
    fi
    matches_checksum "$url"
}

obtain() {
    if [ -f "$here/cordis-host" ]; then
        [ -n "$checksum" ] || fail 'manifest.json has no sha256 to check the staged binary against'
        cat "$here/cordis-host" >"$candidate"
        matches_checksum 'the staged binary' || exit 1
    elif [ -n "$checksum" ] && { download "$registry" || download "$mirror"; }; then
        :
    elif [ -f "$here/Cargo.toml" ]; then
        command -v cargo >/dev/null || fail 'building from source needs cargo'
        (cd "$here" && cargo build --locked --release --target-dir target)
        cat "$here/target/release/cordis-host" >"$candidate"
    elif [ -n "$checksum" ]; then
        fail 'no binary is staged, and none could be downloaded'
    else
        fail 'no binary is staged, and manifest.json has no sha256 to check a download against'
    fi
}

# In iSH a binary that was not built by scripts/dist.sh prints October as January.
runs_a_plugin() {
    plugin="harness.handle('date', () => new Date(Date.UTC(2026, 9, 5)).toISOString()); return () => {}"
    request='{"jsonrpc":"2.0","method":"%s","params":{"sessionId":"install",%s}}\n'
    # shellcheck disable=SC2059 # The format is the constant above.
    printf "$request" \
        define '"plugin":{"kind":"new","idPrefix":"try"},"name":"Try","purpose":"Try.","code":{"host":"'"$plugin"'"}' \
        run '"pluginId":"try-1","packageId":"pkg-1","mode":"run"' \
        invoke '"target":"handler","pluginId":"try-1","pluginRunId":"run-1","method":"date"' |
        env -i "$1" | grep -q '"value":"2026-10-05T00:00:00.000Z"'
}

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
prefix=/usr/local registry='' mirror=''
while [ $# -gt 0 ]; do
    case $1 in
        -h | --help) usage && exit ;;
        --prefix | --registry | --mirror) [ -n "${2-}" ] || fail "$1 needs a value" 64 ;;
        *) usage >&2 && fail "unknown argument: $1" 64 ;;
    esac
    case $1:$2 in
        --prefix:/*) prefix=$2 ;;
        --prefix:*) prefix=$PWD/$2 ;;
        --registry:https://?*) registry=$2 ;;
        --mirror:https://?*) mirror=$2 ;;
        *) fail "$1 must be an HTTPS address" 64 ;;
    esac
    shift 2
done

[ -f "$here/manifest.json" ] || fail 'there is no manifest.json beside this script'
checksum=$(manifest_field sha256)
[ -n "$registry" ] || registry=$(manifest_field primaryRegistry | grep '^https://' || true)

# The candidate lies beside its target, so that the rename is atomic and never crosses a mount.
installed=$prefix/bin/cordis-host
mkdir -p "$prefix/bin"
[ ! -d "$installed" ] || fail "$installed is a folder"
candidate=$(mktemp "$prefix/bin/.cordis-host.XXXXXX")
trap 'rm -f "$candidate"' EXIT
trap 'exit 1' HUP INT TERM

obtain
chmod 755 "$candidate"
runs_a_plugin "$candidate" || fail 'the new binary does not work on this machine, so nothing was changed'
mv -f "$candidate" "$installed"
runs_a_plugin "$installed" || fail "$installed does not work"
printf 'Installed %s at %s\n' "$("$installed" --version)" "$installed"
