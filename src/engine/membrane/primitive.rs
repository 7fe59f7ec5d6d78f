//! Strings, BigInts and symbols, which live in a heap and so have to be copied.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use rquickjs_sys as q;

use super::crossing;
use crate::engine::{
    JsResult, Value,
    atom::Atom,
    runtime::{self, Runtime},
};

thread_local! {
    static LAST_SYMBOL: Cell<u64> = const { Cell::new(0) };
}

/// The symbols of one runtime that have crossed, either way. They are kept for as long as it lives.
#[derive(Default)]
pub(super) struct Symbols {
    numbers: RefCell<HashMap<Option<usize>, u64>>,
    by_number: RefCell<HashMap<u64, Value>>,
}

/// What makes a symbol itself, in any realm.
enum Symbol {
    /// Such as `Symbol.iterator`, by the atom that it has in every runtime.
    WellKnown(q::JSAtom),
    /// From `Symbol.for`.
    Registered(Value),
    Unique {
        number: u64,
        description: Value,
    },
}

impl Symbols {
    pub fn clear(&self) {
        self.numbers.take();
        self.by_number.take();
    }

    fn add(&self, number: u64, symbol: &Value) {
        self.numbers.borrow_mut().insert(symbol.identity(), number);
        self.by_number.borrow_mut().insert(number, symbol.clone());
    }
}

/// `home` is the value's, and is not lost.
pub(super) fn copy(value: &Value, home: &Rc<Runtime>) -> JsResult<Value> {
    if value.is_symbol() {
        return copy_symbol(value, home);
    }
    // One of the two has had no room for it, and it is the receiver's doing either way.
    let no_room = || runtime::current().account.out_of_memory(0).into();
    copy_bytes(value, home).defined().ok_or_else(no_room)
}

/// A string goes as its UTF-8, in which the engine keeps lone surrogates and which needs no copy if it is ASCII. A
/// BigInt goes through the engine's serialiser.
fn copy_bytes(value: &Value, home: &Runtime) -> Value {
    let Some((_, raw)) = value.at_home() else { return Value::UNDEFINED };
    let mut length = 0;
    // SAFETY: the contexts and the value are live. No call here runs a script for a primitive, and the bytes are freed
    // once they have been read.
    let copy = unsafe {
        if value.is_string() {
            let text = q::JS_ToCStringLen2(home.context, &mut length, raw, false);
            let copy = (!text.is_null()).then(|| Value::make(|context| q::JS_NewStringLen(context, text, length)));
            q::JS_FreeCString(home.context, text);
            copy
        } else {
            let bytes = q::JS_WriteObject(home.context, &mut length, raw, 0);
            let copy = (!bytes.is_null()).then(|| Value::make(|context| q::JS_ReadObject(context, bytes, length, 0)));
            q::js_free(home.context, bytes.cast());
            copy
        }
    };
    // The copy is the receiver's doing, so the sender's next work is not to be halted for it.
    if home.heap.exhausted_by.take().is_some() {
        home.clear_exception();
    }
    copy.unwrap_or_default()
}

fn copy_symbol(symbol: &Value, home: &Rc<Runtime>) -> JsResult<Value> {
    let symbols = &runtime::current().membrane.symbols;
    let known = home.membrane.symbols.numbers.borrow().get(&symbol.identity()).copied();
    if let Some(own) = known.and_then(|number| symbols.by_number.borrow().get(&number).cloned()) {
        return Ok(own);
    }
    match crossing::visit(home, || describe(symbol))? {
        // SAFETY: the context is live, and has that atom too.
        Symbol::WellKnown(atom) => Ok(Value::make(|context| unsafe { q::JS_AtomToValue(context, atom) })),
        Symbol::Registered(key) => registered(&key),
        Symbol::Unique { number, description } => {
            let own = Value::intrinsic("Symbol").apply(&[description])?;
            symbols.add(number, &own);
            Ok(own)
        }
    }
}

/// To be called in the symbol's own realm.
fn describe(symbol: &Value) -> JsResult<Symbol> {
    let atom = Atom::of(symbol)?.raw();
    if atom < q::JS_ATOM_END {
        return Ok(Symbol::WellKnown(atom));
    }
    let description = symbol.get("description")?;
    if description.is_string() && registered(&description)?.identity() == symbol.identity() {
        return Ok(Symbol::Registered(description));
    }
    let symbols = &runtime::current().membrane.symbols;
    let known = symbols.numbers.borrow().get(&symbol.identity()).copied();
    let number = known.unwrap_or_else(|| LAST_SYMBOL.replace(LAST_SYMBOL.get() + 1));
    symbols.add(number, symbol);
    Ok(Symbol::Unique { number, description })
}

fn registered(key: &Value) -> JsResult<Value> {
    Value::intrinsic("Symbol.for").apply(std::slice::from_ref(key))
}
