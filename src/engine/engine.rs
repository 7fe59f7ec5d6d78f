//! The one QuickJS runtime. It is made when first needed and lives as long as the process.

use std::{
    cell::{Cell, OnceCell},
    ptr,
};

use rquickjs_sys as q;

use super::{clock, gate, jobs, lazy, memory, native, realm, value::Value};

/// Enough for more than 5,000 nested calls.
const SCRIPT_STACK_BYTES: q::size_t = 12 << 20;
/// The stack that the engine's thread must have: that of scripts, and room for the host's frames above and below.
pub const THREAD_STACK_BYTES: usize = 32 << 20;

pub(super) struct Engine {
    pub runtime: *mut q::JSRuntime,
    /// A context that no plugin sees, for compiling and for the job queue's markers.
    pub private: *mut q::JSContext,
    /// Where new values are made.
    pub context: Cell<*mut q::JSContext>,
    pub classes: Classes,
    pub heap: &'static memory::Heap,
    pub gate: gate::State,
    pub jobs: jobs::State,
    pub realms: realm::Registry,
    pub natives: native::Discarded,
    /// `Symbol.iterator` and `Symbol.asyncIterator`, which all realms share.
    pub iterator_symbols: OnceCell<[Value; 2]>,
}

pub(super) struct Classes {
    pub function: q::JSClassID,
    pub data: q::JSClassID,
    pub lazy: q::JSClassID,
}

thread_local! {
    static ENGINE: Cell<Option<&'static Engine>> = const { Cell::new(None) };
}

#[inline]
pub(super) fn engine() -> &'static Engine {
    ENGINE.get().unwrap_or_else(start)
}

/// The engine, if this is its thread. Safe to call from a signal handler.
pub(super) fn started() -> Option<&'static Engine> {
    ENGINE.get()
}

/// The current context. It is valid: contexts are freed only between turns, when the private one is current.
#[inline]
pub(super) fn cx() -> *mut q::JSContext {
    engine().context.get()
}

pub fn engine_version() -> &'static str {
    // SAFETY: the engine returns a string literal.
    unsafe { std::ffi::CStr::from_ptr(q::JS_GetVersion()) }.to_str().unwrap_or_default()
}

#[cold]
fn start() -> &'static Engine {
    let heap: &'static memory::Heap = Box::leak(Box::default());
    // SAFETY: the heap and the callbacks live for ever, and every later call gets the runtime made here.
    let (runtime, private, classes) = unsafe {
        let runtime = q::JS_NewRuntime2(&memory::FUNCTIONS, ptr::from_ref(heap).cast_mut().cast());
        assert!(!runtime.is_null(), "no memory for the JavaScript engine");
        q::JS_SetMaxStackSize(runtime, SCRIPT_STACK_BYTES);
        q::JS_SetInterruptHandler(runtime, Some(gate::poll), ptr::null_mut());
        q::JS_SetHostPromiseRejectionTracker(runtime, Some(jobs::track_rejection), ptr::null_mut());
        let register = |definition: q::JSClassDef| {
            let id = q::JS_NewClassID(runtime, &mut 0);
            q::JS_NewClass(runtime, id, &definition);
            id
        };
        let classes = Classes {
            function: register(native::function_class()),
            data: register(native::data_class()),
            lazy: register(lazy::class()),
        };
        let private = q::JS_NewContextRaw(runtime);
        assert!(!private.is_null(), "no memory for the JavaScript engine");
        q::JS_AddIntrinsicEval(private);
        q::JS_AddIntrinsicRegExpCompiler(private);
        (runtime, private, classes)
    };
    let engine = Box::leak(Box::new(Engine {
        runtime,
        private,
        context: private.into(),
        classes,
        heap,
        gate: Default::default(),
        jobs: Default::default(),
        realms: Default::default(),
        natives: Default::default(),
        iterator_symbols: OnceCell::new(),
    }));
    ENGINE.set(Some(engine));
    clock::install_alarm();
    engine
}

impl Engine {
    /// While halted, every call throws. The interrupt handler alone cannot stop a plugin, because promise executors,
    /// thenables and async generators swallow its error.
    pub fn set_halted(&self, halted: bool) {
        // SAFETY: this only stores two numbers, so it is sound within the allocator and a signal handler too.
        unsafe { q::JS_SetMaxStackSize(self.runtime, if halted { 1 } else { SCRIPT_STACK_BYTES }) };
    }

    pub fn collect_cycles(&self) {
        // SAFETY: the engine itself collects at any allocation of an object, so any point that may allocate will do.
        unsafe { q::JS_RunGC(self.runtime) };
    }

    /// Makes `context` current until the guard is dropped.
    pub fn within(&'static self, context: *mut q::JSContext) -> impl Drop {
        struct Restore(&'static Engine, *mut q::JSContext);
        impl Drop for Restore {
            fn drop(&mut self) {
                self.0.context.set(self.1);
            }
        }
        Restore(self, self.context.replace(context))
    }
}
