//! The allocator of one runtime. It counts every block, and keeps them in a list so that all can be freed at once,
//! whatever state the engine has left them in.
//!
//! Refusing at the limit would be wrong: garbage cycles would cause false failures, and the engine does not survive
//! every failed allocation. So a block past the limit is admitted, and the gate collects and judges at its next check.

use std::{
    alloc::{self, Layout},
    cell::{Cell, RefCell},
    ffi::c_void,
    ptr,
    rc::Rc,
};

use rquickjs_sys as q;

use super::{
    Account,
    jump::{self, Then},
    stack,
};

/// Small objects come from the engine's own arenas of about this size, which it frees the moment they are empty.
const ARENA_BYTES: usize = 4096;
const SPARE_ARENAS: usize = 64;
/// Blocks of this size are strings, arrays and buffers, whose refusal the engine takes well.
const REFUSABLE_BYTES: usize = 64 << 10;
/// What a halted realm may still take, so that it can unwind and build its error. Past that it is abandoned.
const UNWINDING_BYTES: usize = 4 << 20;

thread_local! {
    static SPARES: RefCell<Vec<*mut Header>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Heap {
    account: Rc<Account>,
    /// Null until the runtime has been made.
    pub runtime: Cell<*mut q::JSRuntime>,
    newest: Cell<*mut Header>,
    /// It went over a limit, perhaps with garbage only.
    pub is_suspect: Cell<bool>,
    /// It went too far over to wait for a collection, when it asked for this many bytes.
    pub exhausted_by: Cell<Option<usize>>,
}

#[repr(C, align(16))]
struct Header {
    size: usize,
    newer: *mut Header,
    older: *mut Header,
}

enum Admission {
    Admit,
    Refuse,
    Abandon,
}

pub(super) const FUNCTIONS: q::JSMallocFunctions = q::JSMallocFunctions {
    js_calloc: Some(calloc),
    js_malloc: Some(malloc),
    js_free: Some(free),
    js_realloc: Some(realloc),
    js_malloc_usable_size: Some(usable_size),
};

impl Heap {
    pub fn new(account: Rc<Account>) -> Box<Self> {
        Box::new(Self {
            account,
            runtime: Cell::default(),
            newest: Cell::default(),
            is_suspect: false.into(),
            exhausted_by: None.into(),
        })
    }

    /// # Safety
    /// Nothing uses the runtime, or a pointer into it, ever again.
    pub unsafe fn free_all(&self) {
        while !self.newest.get().is_null() {
            // SAFETY: the block is in the list, and the caller's promise.
            unsafe { self.release(self.newest.get()) };
        }
    }

    /// Gets a block of `size` from `provide`, if the account may have `growth` more bytes.
    fn allocate(&self, size: usize, growth: usize, provide: impl FnOnce() -> *mut Header) -> Then<*mut c_void> {
        let admission =
            if growth == 0 || self.account.excess(growth) == 0 { Admission::Admit } else { self.judge(growth) };
        let header = match admission {
            Admission::Refuse => ptr::null_mut(),
            Admission::Admit | Admission::Abandon => provide(),
        };
        if header.is_null() {
            return Then::Return(ptr::null_mut());
        }
        // SAFETY: `provide` gave a block of `layout(size)`, which has room for a header and is in no list.
        let block = unsafe { self.link(header, size) };
        if let Admission::Abandon = admission { Then::Leave(block) } else { Then::Return(block) }
    }

    #[cold]
    fn judge(&self, growth: usize) -> Admission {
        let runtime = self.runtime.get();
        let limit = self.account.limits.memory;
        let excess = self.account.excess(growth);
        if excess <= limit / 2 && growth < limit / 8 {
            if !self.is_suspect.replace(true) && !runtime.is_null() {
                // SAFETY: this only stores a number; the engine collects when it next makes an object.
                unsafe { q::JS_SetGCThreshold(runtime, 0) };
            }
            return Admission::Admit;
        }
        self.exhausted_by.update(|first| first.or(Some(growth)));
        if !runtime.is_null() {
            // SAFETY: the runtime is live, since it is allocating.
            unsafe { stack::halt(runtime) };
        }
        if growth >= REFUSABLE_BYTES {
            Admission::Refuse
        } else if excess <= limit / 2 + UNWINDING_BYTES {
            Admission::Admit
        } else {
            Admission::Abandon
        }
    }

    /// # Safety
    /// `header` begins a block of `layout(size)` that is in no list.
    unsafe fn link(&self, header: *mut Header, size: usize) -> *mut c_void {
        self.account.add_bytes(size);
        let older = self.newest.replace(header);
        // SAFETY: the caller's promise, and `older` is null or a live block.
        unsafe {
            header.write(Header { size, newer: ptr::null_mut(), older });
            if let Some(older) = older.as_mut() {
                older.newer = header;
            }
            header.add(1).cast()
        }
    }

    /// Gives the block's size.
    ///
    /// # Safety
    /// `header` is in this heap's list.
    unsafe fn unlink(&self, header: *mut Header) -> usize {
        // SAFETY: the caller's promise, and its neighbours are null or live blocks.
        unsafe {
            let Header { size, newer, older } = header.read();
            match newer.as_mut() {
                Some(newer) => newer.older = older,
                None => self.newest.set(older),
            }
            if let Some(older) = older.as_mut() {
                older.newer = newer;
            }
            self.account.remove_bytes(size);
            size
        }
    }

    /// # Safety
    /// `header` is in this heap's list, and its block is not used again.
    unsafe fn release(&self, header: *mut Header) {
        // SAFETY: the caller's promise.
        let layout = layout(unsafe { self.unlink(header) });
        SPARES.with_borrow_mut(|spares| {
            if is_arena(layout) && spares.len() < SPARE_ARENAS {
                spares.push(header);
            } else {
                // SAFETY: the block was allocated with this layout.
                unsafe { alloc::dealloc(header.cast(), layout) };
            }
        });
    }
}

/// All arena-sized blocks have one capacity, so that any can stand in for another.
#[inline(always)]
fn layout(size: usize) -> Layout {
    let rounded = if (ARENA_BYTES - 512..ARENA_BYTES).contains(&size) { ARENA_BYTES } else { size };
    // No allocator has half of the address space, so a size beyond that fails as it should.
    let bytes = rounded.min(isize::MAX as usize / 2) + size_of::<Header>();
    Layout::from_size_align(bytes, align_of::<Header>()).expect("the size is capped")
}

fn is_arena(layout: Layout) -> bool {
    layout.size() == ARENA_BYTES + size_of::<Header>()
}

unsafe extern "C" fn malloc(heap: *mut c_void, size: q::size_t) -> *mut c_void {
    let size = size as usize;
    let provide = || {
        let spare = if is_arena(layout(size)) { SPARES.with_borrow_mut(Vec::pop) } else { None };
        // SAFETY: the layout is not empty.
        spare.unwrap_or_else(|| unsafe { alloc::alloc(layout(size)) }.cast())
    };
    // SAFETY: the allocator's opaque pointer is the runtime's `Heap`.
    jump::callback(|| unsafe { &*heap.cast::<Heap>() }.allocate(size, size, provide))
}

unsafe extern "C" fn calloc(heap: *mut c_void, count: q::size_t, size: q::size_t) -> *mut c_void {
    let size = count.saturating_mul(size) as usize;
    // SAFETY: the opaque pointer is the runtime's `Heap`, and the layout is not empty.
    jump::callback(|| unsafe {
        (*heap.cast::<Heap>()).allocate(size, size, || alloc::alloc_zeroed(layout(size)).cast())
    })
}

unsafe extern "C" fn realloc(heap: *mut c_void, block: *mut c_void, size: q::size_t) -> *mut c_void {
    if block.is_null() {
        // SAFETY: forwards the engine's own arguments.
        return unsafe { malloc(heap, size) };
    }
    let size = size as usize;
    // SAFETY: the block came from this heap, so a header precedes it. If the move fails, it is put back as it was.
    jump::callback(|| unsafe {
        let heap = &*heap.cast::<Heap>();
        let header = block.cast::<Header>().sub(1);
        heap.allocate(size, size.saturating_sub((*header).size), || {
            let old_size = heap.unlink(header);
            let moved = alloc::realloc(header.cast(), layout(old_size), layout(size).size());
            if moved.is_null() {
                heap.link(header, old_size);
            }
            moved.cast()
        })
    })
}

unsafe extern "C" fn free(heap: *mut c_void, block: *mut c_void) {
    if !block.is_null() {
        jump::callback(|| {
            // SAFETY: the block came from this heap, and the engine does not use it again.
            unsafe { (*heap.cast::<Heap>()).release(block.cast::<Header>().sub(1)) };
            Then::Return(())
        });
    }
}

unsafe extern "C" fn usable_size(block: *const c_void) -> q::size_t {
    // SAFETY: a block that is not null came from a heap.
    if block.is_null() { 0 } else { unsafe { (*block.cast::<Header>().sub(1)).size as q::size_t } }
}
