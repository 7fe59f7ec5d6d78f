//! The binary: the library, and an allocator for it.

/// musl's own maps and unmaps memory in nearly every request, and system calls are dear on the phone.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    cordis_host::main()
}
