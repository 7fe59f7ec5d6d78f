//! Compiling and running patterns. The linker sends the engine's own calls here (`-wrap`, in `build.rs`).
//!
//! A pattern that is not sticky begins with a loop over all positions. Where [`Starts`] knows better, that loop is cut
//! out of the bytecode and done here instead.
//!
//! The alarm may jump over these frames, so none of them owns anything while it calls the engine.

use std::{
    cell::Cell,
    ffi::{c_char, c_int, c_void},
    ptr, slice,
};

use super::starts::Starts;
use crate::engine::{
    JsResult,
    jump::{self, Then},
};

/// Each flag with its bit, in the order of a pattern's `flags`.
pub const FLAGS: [(char, u16); 8] =
    [('d', 1 << 6), ('g', 1), ('i', 1 << 1), ('m', 1 << 2), ('s', 1 << 3), ('u', 1 << 4), ('v', 1 << 8), ('y', STICKY)];
const STICKY: u16 = 1 << 5;
const UNICODE: u16 = 1 << 4 | 1 << 8;
/// Our own flag: the code has no loop, and ends with its [`Starts`].
const HAS_STARTS: u16 = 1 << 15;

/// The engine's loop: a split, a step over any character, and a jump back.
const LOOP: [u8; 11] = [14, 6, 0, 0, 0, 6, 13, 0xf5, 0xff, 0xff, 0xff];

/// The engine polls only within an attempt, and only in one of 10,000 steps.
const ATTEMPTS_PER_POLL: u32 = 512;

pub const MATCHED: c_int = 1;
pub const NOT_MATCHED: c_int = 0;
const INTERRUPTED: c_int = -2;

unsafe extern "C" {
    fn __real_lre_compile(
        length: *mut c_int,
        error: *mut c_char,
        error_size: c_int,
        source: *const c_char,
        source_length: usize,
        flags: c_int,
        context: *mut c_void,
    ) -> *mut Header;
    fn __real_lre_exec(
        captures: *mut *const u8,
        program: *const Header,
        text: *const u8,
        from: c_int,
        length: c_int,
        is_wide: c_int,
        context: *mut c_void,
    ) -> c_int;
    fn lre_realloc(context: *mut c_void, block: *mut c_void, size: usize) -> *mut c_void;
    fn lre_check_timeout(context: *mut c_void) -> c_int;
}

thread_local! {
    /// Set while [`overhear`] waits for a search.
    static IS_OVERHEARING: Cell<bool> = const { Cell::new(false) };
    static OVERHEARD: Cell<Option<Search>> = const { Cell::new(None) };
}

/// The start of a compiled pattern. Its code follows, and then the names of its groups.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Header {
    pub flags: u16,
    /// The whole match is one of them.
    pub groups: u8,
    pub registers: u8,
    code_bytes: u32,
}

/// A pattern and a text, both the engine's. They last until a script runs or either is let go.
#[derive(Clone, Copy)]
pub struct Search {
    pub program: *const Header,
    pub text: *const u8,
    /// In units.
    pub length: usize,
    /// Whether a unit has two bytes.
    pub is_wide: bool,
}

/// Gives the search that `exec` asks for, which is told that nothing matches. It must run no script before it asks.
pub fn overhear(exec: impl FnOnce() -> JsResult<()>) -> JsResult<Option<Search>> {
    IS_OVERHEARING.set(true);
    let outcome = exec();
    IS_OVERHEARING.set(false);
    let search = OVERHEARD.take();
    outcome.map(|()| search)
}

impl Search {
    /// As the engine's `lre_exec`.
    ///
    /// # Safety
    /// The search is valid, `from` lies within its text, and `captures` has room for its groups' ends and its registers.
    pub unsafe fn run(self, captures: *mut *const u8, from: usize, context: *mut c_void) -> c_int {
        // SAFETY: the caller's promise. A program with the flag has its `Starts` at the end of its code.
        unsafe {
            let attempt = |at: usize| {
                let Self { program, text, length, is_wide } = self;
                __real_lre_exec(captures, program, text, at as c_int, length as c_int, is_wide.into(), context)
            };
            let Header { flags, code_bytes, .. } = *self.program;
            if flags & HAS_STARTS == 0 {
                return attempt(from);
            }
            let starts = &*self.program.add(1).byte_add(code_bytes as usize - size_of::<Starts>()).cast::<Starts>();
            let mut from = from - usize::from(self.splits_character(from));
            for attempts in 1_u32.. {
                let Some(at) = self.next_start(starts, from) else { break };
                match attempt(at) {
                    NOT_MATCHED => from = at + 1,
                    outcome => return outcome,
                }
                if attempts % ATTEMPTS_PER_POLL == 0 && lre_check_timeout(context) != 0 {
                    return INTERRUPTED;
                }
            }
            NOT_MATCHED
        }
    }

    /// Whether `at` lies between two surrogates that the pattern takes for one character.
    ///
    /// # Safety
    /// The search is valid.
    pub unsafe fn splits_character(self, at: usize) -> bool {
        // SAFETY: the caller's promise, and both units lie within the text.
        unsafe {
            let unit = |at| *self.text.cast::<u16>().add(at) & 0xfc00;
            let has_pairs = self.is_wide && (*self.program).flags & UNICODE != 0;
            has_pairs && (1..self.length).contains(&at) && unit(at - 1) == 0xd800 && unit(at) == 0xdc00
        }
    }

    /// # Safety
    /// The search is valid.
    unsafe fn next_start(self, starts: &Starts, from: usize) -> Option<usize> {
        // SAFETY: the caller's promise, and the engine aligns a wide text.
        unsafe {
            match self.is_wide {
                true => starts.next(slice::from_raw_parts(self.text.cast::<u16>(), self.length), from),
                false => starts.next(slice::from_raw_parts(self.text, self.length), from),
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_lre_exec(
    captures: *mut *const u8,
    program: *const Header,
    text: *const u8,
    from: c_int,
    length: c_int,
    is_wide: c_int,
    context: *mut c_void,
) -> c_int {
    let search = Search { program, text, length: length as usize, is_wide: is_wide != 0 };
    if IS_OVERHEARING.get() {
        IS_OVERHEARING.set(false);
        OVERHEARD.set(Some(search));
        return NOT_MATCHED;
    }
    // SAFETY: these are the engine's own arguments.
    unsafe { search.run(captures, from as usize, context) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_lre_compile(
    length: *mut c_int,
    error: *mut c_char,
    error_size: c_int,
    source: *const c_char,
    source_length: usize,
    flags: c_int,
    context: *mut c_void,
) -> *mut Header {
    // SAFETY: these are the engine's own arguments, and a program that is not null has `*length` bytes.
    unsafe {
        let program = __real_lre_compile(length, error, error_size, source, source_length, flags, context);
        let Some(&header) = program.as_ref().filter(|header| header.flags & STICKY == 0) else { return program };
        let code = slice::from_raw_parts(program.add(1).cast::<u8>(), header.code_bytes as usize);
        let starts = || Starts::of(code.strip_prefix(&LOOP)?, header.flags & UNICODE != 0);
        match jump::callback(|| Then::Return(starts())) {
            Some(starts) => with_starts(program, &mut *length, starts, context),
            None => program,
        }
    }
}

/// Trades a program's loop for `starts`. It stays as it is if there is no memory for that.
///
/// # Safety
/// `program` is a block of the context's heap with `length` bytes, and its code begins with [`LOOP`].
unsafe fn with_starts(program: *mut Header, length: &mut c_int, starts: Starts, context: *mut c_void) -> *mut Header {
    const GROWTH: usize = size_of::<Starts>() - LOOP.len();
    // SAFETY: the caller's promise, and every move stays within the grown block.
    unsafe {
        let grown = lre_realloc(context, program.cast(), *length as usize + GROWTH).cast::<Header>();
        let Some(header) = grown.as_mut() else { return program };
        let code = grown.add(1).cast::<u8>();
        let code_bytes = header.code_bytes as usize;
        let names = code.add(code_bytes);
        ptr::copy(names, names.add(GROWTH), *length as usize - size_of::<Header>() - code_bytes);
        ptr::copy(code.add(LOOP.len()), code, code_bytes - LOOP.len());
        names.sub(LOOP.len()).cast::<Starts>().write(starts);
        header.flags |= HAS_STARTS;
        header.code_bytes += GROWTH as u32;
        *length += GROWTH as c_int;
        grown
    }
}
