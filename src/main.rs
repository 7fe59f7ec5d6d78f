//! The binary: the library, and an allocator for it.

use cordis_host::allocator::{self, Shelved};

/// musl's own maps and unmaps memory in nearly every request, and system calls are dear on the phone.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: Shelved<dlmalloc::GlobalDlmalloc> = Shelved(dlmalloc::GlobalDlmalloc);

#[cfg(not(target_env = "musl"))]
#[global_allocator]
static ALLOCATOR: Shelved<std::alloc::System> = Shelved(std::alloc::System);

fn main() -> std::process::ExitCode {
    // In the build with checks, a sanitizer must see each block being freed.
    if cfg!(feature = "fast-engine") {
        allocator::keep_small_blocks();
    }
    cordis_host::main()
}
