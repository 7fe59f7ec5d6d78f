#!/bin/sh
# Builds the host with the engine's assertions and AddressSanitizer, and prints the command that runs it.
set -eu
cd "$(dirname "$0")/.."

# Our own crate and all C code are instrumented, for the heap only: the sanitizer cannot follow a jump out of the engine
# on a stack that it did not see being made. Stable Rust has the sanitizer behind RUSTC_BOOTSTRAP.
flags='["-Zsanitizer=address", "-Cllvm-args=-asan-stack=0", "-Cunsafe-allow-abi-mismatch=sanitizer"]'
RUSTC_BOOTSTRAP=1 CFLAGS='-fsanitize=address --param=asan-stack=0 -fno-omit-frame-pointer' \
    cargo -Zprofile-rustflags build --locked --no-default-features --target-dir target/checked \
    --config "profile.dev.package.cordis-host.rustflags=$flags" >&2
# The host leaves its memory to the system when it ends.
printf 'env ASAN_OPTIONS=detect_leaks=0:malloc_context_size=2:allocator_may_return_null=1 %s\n' "$PWD/target/checked/debug/cordis-host"
