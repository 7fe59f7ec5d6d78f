//! Short arenas for the sizes of block of which a realm has only a few.
//!
//! The engine takes small blocks from arenas of 4 KB, each of which serves one size, and frees an arena the moment it is
//! empty. Left at that, a third of a new realm is arenas that are nearly empty, and a call may make and free several.
//! It has no option for this, so the types below mirror those of the pinned release's `quickjs.c`.

use std::ptr;

use rquickjs_sys as q;

/// The engine's sizes of block, in its order, each with the number of blocks in its short arena: a little more than the
/// built-ins and a small plugin take. Most sizes that have whole arenas anyway have none. A number that is off only
/// costs memory.
#[rustfmt::skip]
const CLASSES: [(usize, u16); 31] = [
    (16, 32), (24, 24), (32, 0), (40, 32), (48, 0), (56, 0), (64, 0), (72, 36), (80, 0), (88, 16), (96, 0), (104, 0),
    (112, 24), (120, 6), (128, 4), (144, 22), (160, 11), (176, 5), (192, 6), (208, 10), (224, 7), (240, 6), (256, 5),
    (288, 5), (320, 5), (352, 6), (384, 2), (416, 5), (448, 4), (480, 2), (512, 1),
];

const NO_BLOCK: u16 = u16::MAX;

/// The start of `JSRuntime`.
#[repr(C)]
struct RuntimeStart {
    functions: q::JSMallocFunctions,
    totals: [usize; 4],
    all_arenas: [Link; CLASSES.len()],
    arenas_with_room: [Link; CLASSES.len()],
}

/// `list_head`: a place in a ring.
#[repr(C)]
struct Link {
    previous: *mut Link,
    next: *mut Link,
}

/// `JSArena`, which its blocks follow.
#[repr(C, align(8))]
struct Arena {
    among_those_with_room: Link,
    /// Only freeing an arena or the runtime follows this, and the engine does neither with a short one.
    among_all: Link,
    class: u8,
    used: u16,
    capacity: u16,
    first_free: u16,
}

/// The start of `JSMallocBlockHeader`.
#[repr(C)]
struct FreeBlock {
    next_free: u16,
    class: u8,
}

/// # Safety
/// `runtime` is live, and is never given to `JS_FreeRuntime`.
pub(super) unsafe fn add_short_ones(runtime: *mut q::JSRuntime) {
    for (class, (block_bytes, count)) in CLASSES.into_iter().enumerate().filter(|(_, (_, count))| *count > 0) {
        // SAFETY: the caller's promise. The engine's own block is large enough and aligned for an arena.
        unsafe {
            let ring = &raw mut (*runtime.cast::<RuntimeStart>()).arenas_with_room[class];
            let bytes = size_of::<Arena>() + usize::from(count) * block_bytes;
            let arena = q::js_malloc_rt(runtime, bytes as _).cast::<Arena>();
            if !arena.is_null() {
                lay_out(arena, class as u8, ring);
            }
        }
    }
}

/// # Safety
/// `arena` has room for the class's blocks, and `ring` is the class's.
unsafe fn lay_out(arena: *mut Arena, class: u8, ring: *mut Link) {
    let (block_bytes, count) = CLASSES[usize::from(class)];
    // SAFETY: the caller's promise.
    unsafe {
        arena.write(Arena {
            among_those_with_room: Link { previous: (*ring).previous, next: ring },
            among_all: Link { previous: ptr::null_mut(), next: ptr::null_mut() },
            class,
            // One block that does not exist counts as used, so the arena is never empty.
            used: 1,
            capacity: count + 1,
            first_free: 0,
        });
        for index in 0..count {
            let next_free = if index + 1 < count { index + 1 } else { NO_BLOCK };
            let block = arena.add(1).byte_add(usize::from(index) * block_bytes);
            block.cast::<FreeBlock>().write(FreeBlock { next_free, class });
        }
        (*(*ring).previous).next = arena.cast();
        (*ring).previous = arena.cast();
    }
}
