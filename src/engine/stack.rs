//! The one real stack, which all runtimes and the host's natives share, and the halt that is made of its limit.

use std::{cell::Cell, hint::black_box};

use rquickjs_sys as q;

use super::Throw;

/// Enough for more than 5,000 nested calls. A build with the engine's checks has larger frames.
const SCRIPT_BYTES: usize = if cfg!(feature = "fast-engine") { 12 << 20 } else { 96 << 20 };
/// For the host's frames below the deepest script.
const RESERVE_BYTES: usize = 20 << 20;

thread_local! {
    /// The lowest address at which a script or a native may begin.
    static FLOOR: Cell<usize> = const { Cell::new(0) };
}

/// Runs `main` on a stack of known size, without a second thread to leave idle. All realms must live inside it.
pub fn with_stack<T>(main: impl FnOnce() -> T) -> T {
    const BYTES: usize = SCRIPT_BYTES + RESERVE_BYTES;
    stacker::maybe_grow(BYTES, BYTES, || {
        FLOOR.set(pointer() - SCRIPT_BYTES);
        main()
    })
}

/// The engine makes no check of its own before it calls a native.
pub fn is_exhausted() -> bool {
    pointer() < FLOOR.get()
}

/// What the engine throws then.
pub fn overflow() -> Throw {
    Throw::range_error("Maximum call stack size exceeded")
}

/// Runs `code` with more room, so that the host's own set-up cannot fail for a plugin's deep recursion.
pub fn with_reserve<T>(code: impl FnOnce() -> T) -> T {
    const BYTES: usize = 1 << 20;
    let floor = FLOOR.get();
    FLOOR.set(floor.min(pointer() - BYTES).max(floor - BYTES));
    let outcome = code();
    FLOOR.set(floor);
    outcome
}

/// Where one runtime measures its stack from.
#[derive(Default)]
pub struct Top(Cell<usize>);

impl Top {
    /// To be called at the outermost entry into a runtime, and only there: [`halt`] stops no frame above the top.
    ///
    /// # Safety
    /// `runtime` is live.
    pub unsafe fn set_here(&self, runtime: *mut q::JSRuntime) {
        self.0.set(pointer());
        // SAFETY: the caller's promise.
        unsafe { q::JS_UpdateStackTop(runtime) };
    }

    /// Undoes [`halt`].
    ///
    /// # Safety
    /// `runtime` is live.
    pub unsafe fn resume(&self, runtime: *mut q::JSRuntime) {
        // To the engine, 0 would mean no limit.
        let room = self.0.get().saturating_sub(FLOOR.get()).max(1);
        // SAFETY: the caller's promise.
        unsafe { q::JS_SetMaxStackSize(runtime, room as _) };
    }
}

/// Makes every call throw. The interrupt handler alone cannot stop a script, because promise executors, thenables and
/// async generators swallow its error. This only stores two numbers, so the allocator and a signal handler may call it.
///
/// # Safety
/// `runtime` is live.
pub unsafe fn halt(runtime: *mut q::JSRuntime) {
    // SAFETY: the caller's promise.
    unsafe { q::JS_SetMaxStackSize(runtime, 1) };
}

#[inline(always)]
fn pointer() -> usize {
    let marker = 0_u8;
    black_box(&raw const marker).addr()
}
