//! Objects whose properties are built when first read, and which no script can tell from plain ones.
//!
//! A lazy object forwards every operation to a plain object behind it, where a placeholder stands for each value
//! that nobody has read yet. Accessors would be simpler, but show in descriptors and outlive `Object.freeze`.

use std::{
    cell::{Cell, RefCell},
    ffi::c_int,
    ptr,
    rc::Rc,
};

use rquickjs_sys as q;

use super::{JsResult, Realm, Value, atom::Atom, native, runtime};

struct Placeholder;

/// Looking for one member may take as long as building all of them, so after this many the object is filled.
const MAX_SINGLE_READS: u8 = 4;

/// Where the members of a lazy object come from.
pub(super) trait Source: 'static {
    /// Gives `plain` all the members, in order. Those that [`single`](Self::single) has built are in it already.
    fn fill(&self, plain: &Value, held: &[Value]);

    /// Whether it can build one member without the others, and that is still worth while.
    fn has_singles(&self) -> bool {
        false
    }

    /// `None` if it has no member of that name.
    fn single(&self, _name: &str) -> Option<Value> {
        None
    }
}

impl<F: Fn(Value, &[Value]) + 'static> Source for F {
    fn fill(&self, plain: &Value, held: &[Value]) {
        self(plain.clone(), held);
    }
}

/// Its source is there until the plain object has been filled.
struct Unfilled {
    source: RefCell<Option<Rc<dyn Source>>>,
    single_reads: Cell<u8>,
}

static METHODS: q::JSClassExoticMethods = q::JSClassExoticMethods {
    get_own_property: Some(get_own_property),
    get_own_property_names: Some(own_keys),
    delete_property: Some(delete),
    define_own_property: Some(define),
    has_property: None,
    get_property: None,
    set_property: None,
};

impl Value {
    /// A placeholder, to be put into an object that then goes through [`into_lazy`](Self::into_lazy).
    pub fn later<T: Into<Value>>(build: impl Fn() -> JsResult<T> + 'static) -> Self {
        // The result is kept beside the placeholder, since a frozen object could not take it in its place.
        let placeholder = Self::function_holding("", vec![Self::array([])], move |args| {
            let memo = &args.held[0];
            let slot = Atom::index(0);
            if let Some(built) = memo.own_value(&slot)? {
                return Ok(built);
            }
            let built: Value = build()?.into();
            Realm::check_running()?;
            memo.define_as(&slot, built.clone(), q::JS_PROP_C_W_E);
            Ok(built)
        });
        placeholder.tagged(Rc::new(Placeholder))
    }

    /// Wraps a host-made object that holds placeholders. It is frozen if that object is.
    pub fn into_lazy(self) -> Self {
        let is_extensible = self.is_extensible().unwrap_or(true);
        let lazy = Self::hosted(runtime::current().classes.lazy, &Self::object_prototype(), None, Vec::new());
        lazy.companion(|| self);
        if !is_extensible {
            _ = lazy.prevent_extensions();
        }
        lazy
    }

    /// A lazy object whose very keys wait until a script looks at it. `fill` then gets the plain object, and `held`.
    pub fn object_later(held: &[Value], fill: impl Fn(Value, &[Value]) + 'static) -> Self {
        Self::object_from(held, fill)
    }

    pub(super) fn object_from(held: &[Value], source: impl Source) -> Self {
        Self::hosted(runtime::current().classes.lazy, &Self::object_prototype(), None, held.to_vec())
            .tagged(Rc::new(Unfilled { source: RefCell::new(Some(Rc::new(source))), single_reads: 0.into() }))
    }

    pub(super) fn is_extensible(&self) -> JsResult<bool> {
        // SAFETY: the context and the value are live.
        self.ask(|context, object| unsafe { q::JS_IsExtensible(context, object) })
    }

    pub(super) fn prevent_extensions(&self) -> JsResult<bool> {
        // SAFETY: the context and the value are live.
        self.ask(|context, object| unsafe { q::JS_PreventExtensions(context, object) })
    }
}

pub(super) fn class() -> q::JSClassDef {
    // The engine only reads the table.
    q::JSClassDef { exotic: ptr::from_ref(&METHODS).cast_mut(), ..native::data_class() }
}

/// The plain object, with all its members, or at least with the one under `only`.
fn behind(lazy: q::JSValue, only: Option<q::JSAtom>) -> JsResult<Value> {
    let lazy = Value::lent(lazy);
    let plain = lazy.companion(Value::object);
    let Some(unfilled) = lazy.own_data::<Unfilled>() else { return Ok(plain) };
    let Some(source) = unfilled.source.borrow().clone() else { return Ok(plain) };
    if let Some(key) = only.filter(|_| source.has_singles() && unfilled.single_reads.get() < MAX_SINGLE_READS) {
        let key = Atom::lent(key);
        let is_first = unfilled.single_reads.replace(unfilled.single_reads.get() + 1) == 0;
        if is_first || plain.own_property(&key)?.is_none() {
            add_single(&*source, &plain, &key)?;
        }
        if source.has_singles() {
            return Ok(plain);
        }
    }
    source.fill(&plain, &lazy.held());
    Realm::check_running()?;
    unfilled.source.take();
    Ok(plain)
}

fn add_single(source: &dyn Source, plain: &Value, key: &Atom) -> JsResult<()> {
    let name = key.to_value();
    if name.is_symbol() {
        return Ok(());
    }
    // A lone surrogate in the key reads as U+FFFD, and must not be taken for it.
    let is_exact = |text: &str| text.is_ascii() || Atom::new(text).raw() == key.raw();
    if let Some(member) = name.with_str(|text| is_exact(text).then(|| source.single(text)).flatten())? {
        Realm::check_running()?;
        plain.define_fresh(key, member, q::JS_PROP_C_W_E);
    }
    Ok(())
}

unsafe extern "C" fn get_own_property(
    _: *mut q::JSContext,
    descriptor: *mut q::JSPropertyDescriptor,
    lazy: q::JSValue,
    key: q::JSAtom,
) -> c_int {
    native::callback(-1, || {
        // SAFETY: the engine passes a live key, and a descriptor to fill or null.
        let is_found = behind(lazy, Some(key))?
            .ask(|context, plain| unsafe { q::JS_GetOwnProperty(context, descriptor, plain, key) })?;
        // SAFETY: as above, and it has been filled.
        if is_found && let Some(descriptor) = unsafe { descriptor.as_mut() } {
            // A data property's getter and setter are `undefined`, so nothing leaks when building its value fails.
            let value = Value::owned(runtime::current(), descriptor.value);
            let value = if value.own_data::<Placeholder>().is_some() { value.apply(&[])? } else { value };
            descriptor.value = value.into_raw();
        }
        Ok(is_found.into())
    })
}

unsafe extern "C" fn own_keys(
    _: *mut q::JSContext,
    table: *mut *mut q::JSPropertyEnum,
    count: *mut u32,
    lazy: q::JSValue,
) -> c_int {
    const FLAGS: c_int = (q::JS_GPN_STRING_MASK | q::JS_GPN_SYMBOL_MASK) as c_int;
    // SAFETY: forwards the engine's own arguments.
    forward(lazy, |context, plain| unsafe { q::JS_GetOwnPropertyNames(context, table, count, plain, FLAGS) })
}

unsafe extern "C" fn delete(_: *mut q::JSContext, lazy: q::JSValue, key: q::JSAtom) -> c_int {
    // SAFETY: forwards the engine's own arguments.
    forward(lazy, |context, plain| unsafe { q::JS_DeleteProperty(context, plain, key, 0) })
}

unsafe extern "C" fn define(
    _: *mut q::JSContext,
    lazy: q::JSValue,
    key: q::JSAtom,
    value: q::JSValue,
    getter: q::JSValue,
    setter: q::JSValue,
    flags: c_int,
) -> c_int {
    // SAFETY: forwards the engine's own arguments.
    forward(lazy, |context, plain| unsafe {
        // Exotic objects are not told of `preventExtensions`.
        if q::JS_IsExtensible(context, lazy) == 0 {
            q::JS_PreventExtensions(context, plain);
        }
        q::JS_DefineProperty(context, plain, key, value, getter, setter, flags)
    })
}

fn forward(lazy: q::JSValue, call: impl FnOnce(*mut q::JSContext, q::JSValue) -> c_int + Copy) -> c_int {
    native::callback(-1, || behind(lazy, None)?.ask(call).map(c_int::from))
}
