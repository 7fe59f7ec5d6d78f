//! The engine's allocator, which charges every block to the run that was executing.
//!
//! Refusing at the limit is unsafe: garbage cycles would cause false failures, and the engine does not survive every
//! failed allocation. So a block past the limit is admitted, and the gate collects and judges at its next check.

use std::{
    alloc::{self, Layout},
    cell::{Cell, RefCell},
    ffi::c_void,
    ptr,
    rc::Rc,
};

use rquickjs_sys as q;

use super::engine::engine;

/// Small objects come from the engine's own arenas of about this size, which it frees the moment they are empty.
const ARENA_BYTES: usize = 4096;
const SPARE_ARENAS: usize = 64;

/// Arenas that a halted run may still take, so that it can unwind and build its error.
const UNWINDING_RESERVE: usize = 4 << 20;

/// What one run holds. It outlives the run for as long as any of its blocks does.
pub(super) struct Account {
    pub limit: usize,
    pub bytes: Cell<usize>,
    /// It went over its limit, perhaps with garbage only.
    pub suspect: Cell<bool>,
    /// It went too far over to wait for a collection.
    pub exhausted: Cell<bool>,
}

impl Account {
    pub fn new(limit: usize) -> Rc<Self> {
        Rc::new(Self { limit, bytes: 0.into(), suspect: false.into(), exhausted: false.into() })
    }

    pub fn is_over(&self) -> bool {
        self.bytes.get() > self.limit
    }

    fn admit(&self, size: usize) -> bool {
        let after = self.bytes.get().saturating_add(size);
        after <= self.limit || self.admit_past_limit(size, after)
    }

    #[cold]
    fn admit_past_limit(&self, size: usize, after: usize) -> bool {
        let ceiling = self.limit + self.limit / 2;
        if after > ceiling || size >= self.limit / 8 {
            self.exhausted.set(true);
            engine().set_halted(true);
            return size <= ARENA_BYTES && after <= ceiling + UNWINDING_RESERVE;
        }
        if !self.suspect.replace(true) {
            // SAFETY: this only stores a number; the engine collects when it next makes an object.
            unsafe { q::JS_SetGCThreshold(engine().runtime, 0) };
        }
        true
    }
}

/// Memory that the host holds on a run's behalf, counted against that run until this is dropped.
pub struct Charge {
    account: Rc<Account>,
    bytes: usize,
}

impl Charge {
    pub(super) fn new(account: Rc<Account>) -> Self {
        Self { account, bytes: 0 }
    }

    /// Changes the amount, unless that would take the run past its limit.
    #[must_use]
    pub fn resize(&mut self, bytes: usize) -> bool {
        let total = (self.account.bytes.get() - self.bytes).saturating_add(bytes);
        let fits = bytes <= self.bytes || total <= self.account.limit;
        if fits {
            self.account.bytes.set(total);
            self.bytes = bytes;
        }
        fits
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.account.bytes.update(|total| total - self.bytes);
    }
}

#[derive(Default)]
pub(super) struct Heap {
    /// Without one, memory is the host's own and is never refused.
    payer: RefCell<Option<Rc<Account>>>,
    spare_arenas: RefCell<Vec<*mut Header>>,
}

impl Heap {
    pub fn set_payer(&self, payer: Option<Rc<Account>>) -> Option<Rc<Account>> {
        self.payer.replace(payer)
    }
}

#[repr(C, align(16))]
struct Header {
    size: usize,
    payer: Option<Rc<Account>>,
}

pub(super) const FUNCTIONS: q::JSMallocFunctions = q::JSMallocFunctions {
    js_calloc: Some(calloc),
    js_malloc: Some(malloc),
    js_free: Some(free),
    js_realloc: Some(realloc),
    js_malloc_usable_size: Some(usable_size),
};

/// All arena-sized blocks have one capacity, so that any can stand in for another.
#[inline(always)]
fn layout(size: usize) -> Layout {
    let rounded = if (ARENA_BYTES - 512..ARENA_BYTES).contains(&size) { ARENA_BYTES } else { size };
    // No allocator has half of the address space, so a size beyond that fails as it should.
    let bytes = rounded.min(isize::MAX as usize / 2) + size_of::<Header>();
    Layout::from_size_align(bytes, align_of::<Header>()).expect("the size is capped")
}

impl Heap {
    /// Gets a block from `provide` if the payer may have `growth` more bytes, and charges it `size`.
    fn allocate(&self, size: usize, growth: usize, provide: impl FnOnce() -> *mut u8) -> *mut c_void {
        let payer = self.payer.borrow().clone();
        if growth > 0 && payer.as_ref().is_some_and(|payer| !payer.admit(growth)) {
            return ptr::null_mut();
        }
        let header = provide().cast::<Header>();
        if header.is_null() {
            return ptr::null_mut();
        }
        payer.iter().for_each(|payer| payer.bytes.update(|bytes| bytes + size));
        // SAFETY: `provide` gave a block of `layout(size)`, which has room for a header.
        unsafe {
            header.write(Header { size, payer });
            header.add(1).cast()
        }
    }
}

impl Header {
    fn refund(self) {
        self.payer.iter().for_each(|payer| payer.bytes.update(|bytes| bytes - self.size));
    }
}

unsafe extern "C" fn malloc(heap: *mut c_void, size: q::size_t) -> *mut c_void {
    // SAFETY: the runtime's opaque pointer is the leaked `Heap`.
    let heap = unsafe { &*heap.cast::<Heap>() };
    let size = size as usize;
    heap.allocate(size, size, || {
        let spare = (layout(size) == layout(ARENA_BYTES)).then(|| heap.spare_arenas.borrow_mut().pop());
        // SAFETY: the layout is not empty.
        spare.flatten().map_or_else(|| unsafe { alloc::alloc(layout(size)) }, <*mut Header>::cast)
    })
}

unsafe extern "C" fn calloc(heap: *mut c_void, count: q::size_t, size: q::size_t) -> *mut c_void {
    let size = count.saturating_mul(size) as usize;
    // SAFETY: the opaque pointer is the leaked `Heap`, and the layout is not empty.
    unsafe { (*heap.cast::<Heap>()).allocate(size, size, || alloc::alloc_zeroed(layout(size))) }
}

unsafe extern "C" fn realloc(heap: *mut c_void, block: *mut c_void, size: q::size_t) -> *mut c_void {
    // SAFETY: a block that is not null came from `allocate`, so a header precedes it. The old header is read out of
    // the moved block once, before `allocate` overwrites it; if the move fails, the block is left as it was.
    unsafe {
        if block.is_null() {
            return malloc(heap, size);
        }
        let header = block.cast::<Header>().sub(1);
        let size = size as usize;
        (*heap.cast::<Heap>()).allocate(size, size.saturating_sub((*header).size), || {
            let moved = alloc::realloc(header.cast(), layout((*header).size), layout(size).size());
            if !moved.is_null() {
                moved.cast::<Header>().read().refund();
            }
            moved
        })
    }
}

unsafe extern "C" fn free(heap: *mut c_void, block: *mut c_void) {
    if block.is_null() {
        return;
    }
    // SAFETY: the block came from `allocate`, and the engine does not use it again.
    unsafe {
        let header = block.cast::<Header>().sub(1);
        let shape = layout((*header).size);
        header.read().refund();
        let mut spares = (*heap.cast::<Heap>()).spare_arenas.borrow_mut();
        if shape == layout(ARENA_BYTES) && spares.len() < SPARE_ARENAS {
            spares.push(header)
        } else {
            alloc::dealloc(header.cast(), shape)
        }
    }
}

unsafe extern "C" fn usable_size(block: *const c_void) -> q::size_t {
    // SAFETY: a block that is not null came from `allocate`.
    if block.is_null() { 0 } else { unsafe { (*block.cast::<Header>().sub(1)).size as q::size_t } }
}
