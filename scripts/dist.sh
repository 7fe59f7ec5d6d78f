#!/bin/sh
# Builds what is shipped: dist/TARGET/{cordis-host,manifest.json,install.sh}.
set -eu

usage='usage: scripts/dist.sh [--registry HTTPS_URL] [TARGET]

TARGET is aarch64-unknown-linux-musl by default. HTTPS_URL is where the folder will be published.'
phone=aarch64-unknown-linux-musl max_phone_bytes=20000000

fail() {
    printf 'dist.sh: %s\n' "$1" >&2
    exit "${2:-1}"
}

# Zig is the C compiler and the linker for every target.
find_zig() {
    PATH=$tools/zig/bin:$PATH
    [ ! -x "$tools/zig/bin/cargo-zigbuild" ] || return 0
    { python3 -m venv "$tools/zig" && pip install --quiet ziglang==0.15.2 cargo-zigbuild==0.24.0; } ||
        fail 'python3 with venv and pip is needed, to install ziglang and cargo-zigbuild'
}

has_standard_library() {
    [ -d "$(rustc --print target-libdir --target "$target")" ] ||
        RUSTUP_MAX_RETRIES=0 rustup target add "$target" 2>/dev/null
}

# Prints the folder of the standard library's source, whose version must be that of rustc.
standard_source() {
    version=$(rustc --version | cut -d ' ' -f 2)
    library=lib/rustlib/src/rust/library
    root=$(rustc --print sysroot)
    [ -d "$root/$library" ] || root=$tools/rust-src-$version
    [ -d "$root/$library" ] || micromamba create --quiet --yes --prefix "$root" -c conda-forge "rust-src=$version" >&2 ||
        fail "one of these is needed: 'rustup target add $target', 'rustup component add rust-src', or micromamba"
    printf '%s\n' "$root/$library"
}

# The symbols stay for now, because they tell code from data.
build() {
    export CARGO_PROFILE_RELEASE_STRIP=false
    # Clang guesses that each of the interpreter's opcodes seldom runs, and would inline little into them.
    export CFLAGS='' TARGET_CFLAGS='-mllvm -cold-callsite-rel-freq=0'
    set -- rustc --locked --release --bin cordis-host --target "$target" --target-dir target/dist
    # Built for speed, our own crate would take the binary past its limit. Cargo forgets `strip` for a crate that has
    # settings of its own.
    own=profile.release.package.cordis-host
    [ "$target" != "$phone" ] || set -- "$@" --config "$own.opt-level='s'" --config "$own.strip=false"
    if has_standard_library; then
        cargo-zigbuild "$@"
    else
        source=$(standard_source)
        RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source \
            cargo-zigbuild "$@" -Zbuild-std=std,panic_unwind -- -C link-self-contained=no
    fi
}

write_manifest() {
    checksum=$(sha256sum <"$out/cordis-host")
    python3 - "${checksum%% *}" "$registry" <<'END'
import json, sys
checksum, registry = sys.argv[1:]
with open("manifest.json") as file:
    manifest = json.load(file)
manifest.update(sha256=checksum, primaryRegistry=registry or manifest["primaryRegistry"])
print(json.dumps(manifest, indent=2))
END
}

target=$phone registry=''
while [ $# -gt 0 ]; do
    case $1 in
        -h | --help) printf '%s\n' "$usage" && exit ;;
        --registry)
            # These are the app's rules for the address.
            case ${2-} in
                *[@?#[:space:]\"\\]* | https:///*) fail '--registry may have no user, query, fragment or space' 64 ;;
                https://?*) registry=$2 && shift ;;
                *) fail '--registry needs an HTTPS address' 64 ;;
            esac
            ;;
        -*) fail "$usage" 64 ;;
        *) target=$1 ;;
    esac
    shift
done
case $target in
    *-linux-*) rustc --print target-list | grep -Fqx -- "$target" || fail "rustc knows no target $target" 64 ;;
    *) fail "$target is not a Linux target" 64 ;;
esac

cd "$(dirname "$0")/.."
tools=$PWD/target/tools out=dist/$target
mkdir -p "$tools" "$out"
find_zig
build
cargo run --locked --quiet --example finish-binary -- "target/dist/$target/release/cordis-host" "$out/cordis-host"
chmod 755 "$out/cordis-host"
cp install.sh "$out/"
write_manifest >"$out/manifest.json"

bytes=$(wc -c <"$out/cordis-host")
[ "$target" != "$phone" ] || [ "$bytes" -le "$max_phone_bytes" ] ||
    fail "the binary has $bytes bytes, and may have $max_phone_bytes"
printf '%s/cordis-host: %s bytes\n' "$out" "$bytes"
