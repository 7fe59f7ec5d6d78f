//! Small blocks that the main thread has freed, kept for its next request.
//!
//! A request makes and frees a hundred or so. The system's allocator takes some 150 instructions for each, and on the
//! phone a lock, whose atomics are dear there.

use std::{
    alloc::{GlobalAlloc, Layout},
    cell::Cell,
    ptr,
};

/// Sizes are rounded up to a multiple of this, which is their alignment too.
const STEP: usize = 16;
const SIZES: usize = 128;
const KEPT_BYTES_PER_SIZE: usize = 8 << 10;

thread_local! {
    static SHELVES: [Shelf; SIZES] = const { [const { Shelf { first: Cell::new(ptr::null_mut()), room: Cell::new(0) } }; SIZES] };
}

/// Free blocks of one size, each of which begins with the address of the next.
struct Shelf {
    first: Cell<*mut u8>,
    room: Cell<usize>,
}

/// Any allocator, with shelves before it.
pub struct Shelved<Inner>(pub Inner);

/// Only a thread that never ends may ask for this, since nothing empties its shelves.
pub fn keep_small_blocks() {
    SHELVES.with(|shelves| {
        for (index, shelf) in shelves.iter().enumerate() {
            shelf.room.set(KEPT_BYTES_PER_SIZE / layout_on(index).size());
        }
    });
}

#[inline(always)]
fn shelf_for(layout: Layout) -> Option<usize> {
    let index = layout.size().wrapping_sub(1) / STEP;
    (index < SIZES && layout.align() <= STEP).then_some(index)
}

#[inline(always)]
fn layout_on(shelf: usize) -> Layout {
    Layout::from_size_align((shelf + 1) * STEP, STEP).expect("a small size")
}

// SAFETY: a small block always comes from `Inner` with the layout of its shelf, and goes back with that. A shelf belongs
// to one thread, and holds only blocks that nothing else refers to.
unsafe impl<Inner: GlobalAlloc> GlobalAlloc for Shelved<Inner> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and a block on a shelf begins with an address.
        unsafe {
            let Some(index) = shelf_for(layout) else { return self.0.alloc(layout) };
            SHELVES.with(|shelves| {
                let shelf = &shelves[index];
                let block = shelf.first.get();
                if block.is_null() {
                    return self.0.alloc(layout_on(index));
                }
                shelf.first.set(block.cast::<*mut u8>().read());
                shelf.room.update(|room| room + 1);
                block
            })
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise, and a small block has the size and the alignment for an address.
        unsafe {
            let Some(index) = shelf_for(layout) else { return self.0.dealloc(block, layout) };
            SHELVES.with(|shelves| {
                let shelf = &shelves[index];
                let Some(room) = shelf.room.get().checked_sub(1) else {
                    return self.0.dealloc(block, layout_on(index));
                };
                block.cast::<*mut u8>().write(shelf.first.replace(block));
                shelf.room.set(room);
            });
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc_zeroed(shelf_for(layout).map_or(layout, layout_on)) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise, which makes the new layout valid too.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (shelf_for(layout), shelf_for(wanted)) {
                (None, None) => self.0.realloc(block, layout, size),
                (old, new) if old == new => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
