//! Source text: a plugin's, and the host's own JavaScript.

use std::{cell::RefCell, collections::HashMap, ffi::CString, ffi::c_int, rc::Rc, slice};

use rquickjs_sys as q;

use super::{
    JsResult, Realm, Throw, Value,
    engine::{cx, engine},
};
use crate::base::text;

/// The file name in stack frames of the host's own JavaScript, which plugins' authors are not shown.
pub(super) const GLUE_FILE: &str = "<host>";

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub line: usize,
    pub excerpt: String,
}

/// Compiles a plugin's source and runs none of it.
pub fn check_syntax(source: &str) -> Result<(), SyntaxError> {
    let _private = engine().within(engine().private);
    let Err(throw) = compile(&as_async_body(source), "source.js") else { return Ok(()) };
    let error = throw.into_value();
    let message = error.get("message").ok().and_then(|message| message.as_string()).unwrap_or_default();
    let frames = error.frames();
    let line =
        frames.split_once("source.js:").and_then(|(_, place)| place.split([':', ')', '\n']).next()?.parse().ok());
    // An unclosed bracket is noticed only in the wrapper, past the last line.
    let last = source.lines().count().max(1);
    let (line, message) = match line.unwrap_or(1) {
        line if line > last => (last, "the source ends while a bracket, string or comment is still open".into()),
        line => (line, message),
    };
    let excerpt = text::cut(source.lines().nth(line - 1).unwrap_or("").trim(), 200).into();
    Err(SyntaxError { message, line, excerpt })
}

impl Realm {
    /// Starts a plugin's source in the current realm, and gives the promise of what it returns.
    pub fn evaluate(source: &str, file: &str) -> JsResult<Value> {
        run(compile(&as_async_body(source), file)?)?.get("0")?.apply(&[])
    }
}

/// The wrapper shares the first line, so that line numbers are the source's own. It is an array, because a source with
/// a stray `})` would close the usual parentheses and might then parse.
fn as_async_body(source: &str) -> String {
    format!("[async function () {{{source}\n}}]")
}

/// A `.js` file of the host's whose default export is a function. It is compiled once, when first used.
pub struct Glue {
    pub name: &'static str,
    pub source: &'static str,
}

impl Glue {
    /// What the default export makes of `natives`, once for each realm.
    pub fn load(&self, natives: impl FnOnce() -> Value) -> JsResult<Value> {
        Realm::cached(self.name, || {
            let bytecode = self.bytecode()?;
            let flags = q::JS_READ_OBJ_BYTECODE as c_int;
            // SAFETY: the bytes were written by this very engine.
            let script =
                Value::checked(unsafe { q::JS_ReadObject(cx(), bytecode.as_ptr(), bytecode.len() as _, flags) });
            run(script?)?.apply(&[natives()])
        })
    }

    fn bytecode(&self) -> JsResult<Rc<[u8]>> {
        thread_local! {
            static COMPILED: RefCell<HashMap<&'static str, Rc<[u8]>>> = RefCell::default();
        }
        if let Some(known) = COMPILED.with_borrow(|compiled| compiled.get(self.name).cloned()) {
            return Ok(known);
        }
        let body = self.source.replacen("export default ", "return ", 1);
        let script = compile(&format!("(() => {{ 'use strict'; {body} }})()"), GLUE_FILE)?;
        let mut length = 0;
        let flags = (q::JS_WRITE_OBJ_BYTECODE | q::JS_WRITE_OBJ_STRIP_SOURCE) as c_int;
        // SAFETY: the engine gives `length` bytes, which are copied and then freed.
        let bytecode: Rc<[u8]> = unsafe {
            let start = q::JS_WriteObject(cx(), &mut length, script.0, flags);
            if start.is_null() {
                return Err(Throw::pending());
            }
            let copy = slice::from_raw_parts(start, length as usize).into();
            q::js_free(cx(), start.cast());
            copy
        };
        COMPILED.with_borrow_mut(|compiled| compiled.insert(self.name, bytecode.clone()));
        Ok(bytecode)
    }
}

fn compile(source: &str, file: &str) -> JsResult<Value> {
    let file = CString::new(file).unwrap_or_default();
    let terminated = format!("{source}\0");
    let flags = (q::JS_EVAL_TYPE_GLOBAL | q::JS_EVAL_FLAG_COMPILE_ONLY) as c_int;
    // SAFETY: the engine needs a NUL after the source, which `terminated` has, and copies what it keeps.
    Value::checked(unsafe { q::JS_Eval(cx(), terminated.as_ptr().cast(), source.len() as _, file.as_ptr(), flags) })
}

fn run(script: Value) -> JsResult<Value> {
    // SAFETY: the engine takes over the compiled script.
    Value::checked(unsafe { q::JS_EvalFunction(cx(), script.into_raw()) })
}
