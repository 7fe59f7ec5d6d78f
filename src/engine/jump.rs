//! Leaving the engine in the middle of whatever it is doing.
//!
//! There is a jump point only while the engine's own C code is the innermost thing on the stack. Every way back into
//! Rust hides it, so a jump never skips a destructor and never leaves the system's allocator half way.

use std::{
    ffi::c_void,
    ptr,
    sync::atomic::{AtomicPtr, Ordering, compiler_fence},
};

unsafe extern "C" {
    fn cordis_with_jump_point(
        body: unsafe extern "C" fn(*mut c_void),
        data: *mut c_void,
        slot: *mut *mut c_void,
    ) -> bool;
    fn cordis_jump(point: *mut c_void) -> !;
}

thread_local! {
    /// Atomic, because the alarm's handler reads it.
    static POINT: AtomicPtr<c_void> = const { AtomicPtr::new(ptr::null_mut()) };
}

/// Runs `call`, which must be one call of the engine and nothing more. `None` if it was left by a jump.
///
/// Being `Copy`, the closure owns nothing that a jump could fail to drop.
#[inline]
pub fn with_point<T: Copy, F: FnOnce() -> T + Copy>(call: F) -> Option<T> {
    unsafe extern "C" fn body<T: Copy, F: FnOnce() -> T + Copy>(data: *mut c_void) {
        // SAFETY: `data` is the pair below, which outlives this call.
        let (call, outcome) = unsafe { &mut *data.cast::<(F, Option<T>)>() };
        *outcome = Some(call());
    }
    let mut pair = (call, None);
    let slot = POINT.with(AtomicPtr::as_ptr);
    // SAFETY: `body` is instantiated for the type of `pair`, and the slot lives as long as the thread.
    let has_returned = unsafe { cordis_with_jump_point(body::<T, F>, (&raw mut pair).cast(), slot) };
    if has_returned { pair.1 } else { None }
}

/// What a callback wants to happen when it ends.
#[derive(Clone, Copy)]
pub enum Then<T> {
    Return(T),
    /// Leaves the engine. If it was entered without a jump point, the value is returned after all.
    Leave(T),
}

/// Runs the Rust side of a callback from the engine. The caller must own nothing that needs to be dropped.
#[inline]
pub fn callback<T: Copy>(body: impl FnOnce() -> Then<T>) -> T {
    let point = get();
    set(ptr::null_mut());
    match body() {
        // SAFETY: the point is that of the engine call below this callback, and only C frames lie between.
        Then::Leave(_) if !point.is_null() => unsafe { cordis_jump(point) },
        Then::Return(value) | Then::Leave(value) => {
            set(point);
            value
        }
    }
}

/// For a signal handler. It returns only if the signal has interrupted something other than the engine.
pub fn leave_if_possible() {
    callback(|| Then::Leave(()));
}

#[inline]
fn get() -> *mut c_void {
    POINT.with(|point| point.load(Ordering::Relaxed))
}

#[inline]
fn set(point: *mut c_void) {
    compiler_fence(Ordering::SeqCst);
    POINT.with(|slot| slot.store(point, Ordering::Relaxed));
    compiler_fence(Ordering::SeqCst);
}
