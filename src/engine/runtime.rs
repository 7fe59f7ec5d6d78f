//! One QuickJS runtime with its one context, and the only two ways to call into it.
//!
//! This record outlives the engine's memory for as long as any value refers to it. Once it is *lost*, whether abandoned
//! or freed, every call is refused, so no handle can touch that memory again.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    ffi::CStr,
    ptr,
    rc::Rc,
};

use rquickjs_sys as q;

use super::{
    Account, Activity, Cause, Fault, JsResult, Tenant, Throw, alarm, arenas, globals, heap, heap::Heap, import,
    intrinsics::Intrinsics, jobs, jump, late, lazy, limits, membrane, module, native, realm, stack,
};
use crate::base::tasks::Latch;

/// Less is not worth a collection.
const LEAST_GROWTH: usize = 4 << 20;

pub(super) struct Runtime {
    pub raw: *mut q::JSRuntime,
    pub context: *mut q::JSContext,
    pub classes: Classes,
    pub heap: Box<Heap>,
    pub account: Rc<Account>,
    pub tenant: Rc<dyn Tenant>,
    /// Why it can no longer be used.
    pub loss: Latch<Fault>,
    is_lost: Cell<bool>,
    /// The least that it has held at the end of a turn since it was last collected there.
    settled_bytes: Cell<usize>,
    pub stack_top: stack::Top,
    /// What it is doing, if any of its code is on the stack.
    pub activity: RefCell<Option<Activity>>,
    pub lifetime: realm::Lifetime,
    pub jobs: jobs::Queue,
    pub globals: globals::Lazy,
    pub natives: native::Registry,
    pub intrinsics: Intrinsics,
    pub late: late::Parts,
    pub membrane: membrane::State,
    pub modules: module::Registry,
}

pub(super) struct Classes {
    pub function: q::JSClassID,
    pub data: q::JSClassID,
    pub lazy: q::JSClassID,
    pub global: q::JSClassID,
}

thread_local! {
    /// From an `Rc` that the gate holds meanwhile.
    static CURRENT: Cell<*const Runtime> = const { Cell::new(ptr::null()) };
    static CLASS_NUMBERS: RefCell<BTreeMap<String, q::JSClassID>> = const { RefCell::new(BTreeMap::new()) };
}

/// The runtime that the gate has entered. Everything that makes, reads or calls a value begins here, so this is the
/// check that no script runs outside the gate.
#[inline]
pub(super) fn current() -> Rc<Runtime> {
    let runtime = CURRENT.get();
    assert!(!runtime.is_null(), "a JavaScript value was used outside the gate");
    // SAFETY: the pointer is from an `Rc` that outlives its time in `CURRENT`.
    unsafe {
        Rc::increment_strong_count(runtime);
        Rc::from_raw(runtime)
    }
}

#[inline]
pub(super) fn is_current(runtime: &Rc<Runtime>) -> bool {
    Rc::as_ptr(runtime) == CURRENT.get()
}

/// # Safety
/// The `Rc` lives until the next call of this function.
pub(super) unsafe fn set_current(runtime: Option<&Rc<Runtime>>) {
    CURRENT.set(runtime.map_or(ptr::null(), Rc::as_ptr));
}

pub fn engine_version() -> &'static str {
    // SAFETY: the engine returns a string literal.
    unsafe { CStr::from_ptr(q::JS_GetVersion()) }.to_str().unwrap_or_default()
}

impl Runtime {
    /// With a context that has no built-ins yet. `None` if the system has no memory for it.
    pub fn new(account: Rc<Account>, tenant: Rc<dyn Tenant>) -> Option<Rc<Self>> {
        alarm::install();
        let heap = Heap::new(account.clone());
        // SAFETY: the heap is boxed, and kept with the runtime. If there is no runtime, nothing uses its blocks.
        let Some((raw, context, classes)) = (unsafe { start(&heap) }) else {
            // SAFETY: as above.
            unsafe { heap.free_all() };
            return None;
        };
        Some(Rc::new(Self {
            raw,
            context,
            classes,
            heap,
            account,
            tenant,
            loss: Latch::default(),
            is_lost: false.into(),
            settled_bytes: 0.into(),
            stack_top: stack::Top::default(),
            activity: None.into(),
            lifetime: realm::Lifetime::default(),
            jobs: jobs::Queue::default(),
            globals: globals::Lazy::default(),
            natives: native::Registry::default(),
            intrinsics: Intrinsics::default(),
            late: late::Parts::default(),
            membrane: membrane::State::default(),
            modules: module::Registry::default(),
        }))
    }

    /// Makes a call of the engine that may run scripts or take long. If the alarm or the allocator leaves it in the
    /// middle, the runtime is abandoned. This must be the current runtime.
    #[inline]
    pub fn run<T: Copy>(&self, call: impl FnOnce(*mut q::JSContext) -> T + Copy) -> JsResult<T> {
        debug_assert!(ptr::eq(self, CURRENT.get()));
        let context = self.live_context().ok_or_else(|| self.refusal())?;
        jump::with_point(move || call(context)).ok_or_else(|| {
            limits::abandon_current();
            self.refusal()
        })
    }

    /// For a call of the engine that runs no script and ends by itself. `None` once the runtime is lost.
    #[inline]
    pub fn live_context(&self) -> Option<*mut q::JSContext> {
        (!self.is_lost()).then_some(self.context)
    }

    #[inline]
    pub fn is_lost(&self) -> bool {
        self.is_lost.get()
    }

    /// What using a lost runtime throws.
    #[cold]
    pub fn refusal(&self) -> Throw {
        self.loss.get().cloned().unwrap_or_else(|| self.gone()).into()
    }

    pub fn lose(&self, fault: Fault) {
        self.is_lost.set(true);
        self.loss.set(fault);
    }

    /// Empty for a class that is not registered.
    pub fn class_name(&self, class: q::JSClassID) -> String {
        let Some(context) = self.live_context() else { return String::new() };
        // SAFETY: the runtime is live. The atom and its text are freed once they have been copied.
        unsafe {
            if !q::JS_IsRegisteredClass(self.raw, class) {
                return String::new();
            }
            let atom = q::JS_GetClassName(self.raw, class);
            let text = q::JS_AtomToCStringLen(context, ptr::null_mut(), atom);
            let name = if text.is_null() { String::new() } else { CStr::from_ptr(text).to_string_lossy().into() };
            q::JS_FreeCString(context, text);
            q::JS_FreeAtomRT(self.raw, atom);
            name
        }
    }

    /// One of the engine's own classes. They have the same numbers in every runtime.
    pub fn class_called(&self, name: &str) -> Option<q::JSClassID> {
        CLASS_NUMBERS.with_borrow_mut(|known| {
            known.get(name).copied().or_else(|| {
                let class = (1..self.classes.function).find(|&class| self.class_name(class) == name)?;
                known.insert(name.into(), class);
                Some(class)
            })
        })
    }

    /// For a call that was made without the gate, and has failed.
    pub fn clear_exception(&self) {
        if let Some(context) = self.live_context() {
            // SAFETY: the context is live, and the exception is taken over and freed.
            unsafe { q::JS_FreeValue(context, q::JS_GetException(context)) };
        }
    }

    pub fn collect_garbage(&self) {
        if !self.is_lost() {
            // SAFETY: the engine itself collects at any allocation of an object, so any point that may allocate will do.
            unsafe { q::JS_RunGC(self.raw) };
        }
    }

    /// The engine collects only as it allocates, so the garbage of a realm that falls idle would stay, and count against
    /// the bound that all share.
    pub fn collect_if_grown(&self) {
        let before = self.settled_bytes.get().min(self.account.bytes());
        self.settled_bytes.set(before);
        if self.account.bytes() - before > LEAST_GROWTH.max(before / 2) {
            self.collect_garbage();
            self.settled_bytes.set(self.account.bytes());
        }
    }

    /// Frees the heap without running anything in it. No finaliser runs, so the host's halves are dropped here.
    pub fn free(&self) {
        assert!(self.activity.borrow().is_none(), "a runtime was freed while its code was on the stack");
        self.lose(self.gone());
        self.membrane.clear();
        self.jobs.clear();
        self.globals.clear();
        self.natives.clear();
        self.intrinsics.clear();
        self.modules.clear();
        // SAFETY: it is lost, so no call reaches it again, and none is in progress.
        unsafe { self.heap.free_all() };
    }

    pub fn gone(&self) -> Fault {
        Fault::new(Cause::Threw, &format!("{} is gone, and its values with it", self.account.name))
    }
}

/// # Safety
/// `heap` outlives the runtime.
unsafe fn start(heap: &Heap) -> Option<(*mut q::JSRuntime, *mut q::JSContext, Classes)> {
    // SAFETY: the caller's promise. Each pointer is checked before it is used, and the callbacks are static.
    unsafe {
        let runtime = ptr::NonNull::new(q::JS_NewRuntime2(&heap::FUNCTIONS, ptr::from_ref(heap).cast_mut().cast()))?;
        let runtime = runtime.as_ptr();
        heap.runtime.set(runtime);
        arenas::add_short_ones(runtime);
        q::JS_SetInterruptHandler(runtime, Some(limits::poll), ptr::null_mut());
        q::JS_SetHostPromiseRejectionTracker(runtime, Some(jobs::track_rejection), ptr::null_mut());
        q::JS_SetModuleLoaderFunc(runtime, Some(module::resolve), Some(module::instantiate), ptr::null_mut());
        q::JS_SetDynamicImportFunc(runtime, Some(import::import_dynamically), ptr::null_mut());
        let register = |definition: q::JSClassDef| {
            let id = q::JS_NewClassID(runtime, &mut 0);
            (q::JS_NewClass(runtime, id, &definition) == 0).then_some(id)
        };
        let classes = Classes {
            function: register(native::function_class())?,
            data: register(native::data_class())?,
            lazy: register(lazy::class())?,
            global: register(globals::class())?,
        };
        let context = ptr::NonNull::new(q::JS_NewContextRaw(runtime))?;
        Some((runtime, context.as_ptr(), classes))
    }
}
