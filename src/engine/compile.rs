//! Source text to bytecode, which any realm can run.
//!
//! Compiling happens in a realm of its own, so no plugin's realm is left with a half-made module, and a source that
//! takes too long or too much is abandoned like any other runaway. That realm is thrown away, unless all that it has
//! done is to compile scripts.

use std::{
    cell::{Cell, RefCell},
    ffi::{CString, c_int},
    mem::ManuallyDrop,
    rc::Rc,
    slice,
    time::Duration,
};

use rquickjs_sys as q;

use super::{
    Account, Activity, CallOptions, Cause, Fault, HostError, JsResult, Limits, Loader, Module, Realm, Tenant, Throw,
    Value, callee, gate, module::HOST_FILES, runtime, turn, work::Waiter,
};

/// Far more than any real source needs. A realm that asks for the compilation pays for its time too.
const LIMITS: Limits = Limits { cpu: Duration::from_secs(5), memory: 256 << 20, total_memory: usize::MAX };

/// A realm that has grown past this is not kept.
const MAX_SPARE_BYTES: usize = 256 << 10;

thread_local! {
    /// It has no destructor, since a realm cannot be let go while the thread's other values are being dropped.
    static SPARE: ManuallyDrop<Cell<Option<Workshop>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

type Workshop = (Realm, Rc<Compiler>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Script,
    Module,
}

pub struct Compiled {
    pub bytecode: Vec<u8>,
    /// The specifiers that a module imports statically.
    pub imports: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct CompileError {
    pub message: String,
    pub file: String,
    pub line: usize,
}

/// `file` is what stacks will call the source. For a module it is also its name.
pub fn compile(source: &str, file: &str, goal: Goal) -> Result<Compiled, CompileError> {
    let failure = |fault: Fault| {
        let place = fault.stack.as_deref().and_then(|stack| stack.lines().find_map(callee::place_of));
        let message =
            if fault.is_limit() { "it is too large or too intricate to compile".into() } else { fault.message.clone() };
        CompileError { message, file: file.into(), line: place.map_or(1, |(_, line, _)| line) }
    };
    let (realm, compiler) = SPARE.with(|spare| spare.take()).map_or_else(new_compiler, Ok).map_err(failure)?;
    let activity = Activity::new(realm.runtime(), &CallOptions::default(), Waiter::Return);
    let began = crate::os::clock::rough_cpu_time();
    let bytecode = gate::open(&activity, || write_bytecode(source, file, goal));
    if let Some(asker) = Activity::current() {
        gate::bill(&asker, &activity.work, turn::last_switch().saturating_sub(began));
    }
    let imports = compiler.imports.take();
    if goal == Goal::Script && bytecode.is_ok() && realm.runtime().account.bytes() <= MAX_SPARE_BYTES {
        realm.runtime().account.meter.reset();
        SPARE.with(|spare| spare.set(Some((realm, compiler))));
    } else {
        realm.runtime().free();
    }
    Ok(Compiled { bytecode: bytecode.map_err(failure)?, imports })
}

fn new_compiler() -> Result<Workshop, Fault> {
    let compiler = Rc::new(Compiler::default());
    let realm = Realm::without_built_ins(Account::new("the compiler".into(), LIMITS), compiler.clone())?;
    realm.set_loader(compiler.clone());
    Ok((realm, compiler))
}

impl Compiled {
    /// Runs a script in the current realm, and gives the value of its last expression.
    pub fn run(&self) -> JsResult<Value> {
        evaluate(self.read()?)
    }

    pub(super) fn read(&self) -> JsResult<Value> {
        let bytes = self.bytecode.as_slice();
        let flags = q::JS_READ_OBJ_BYTECODE as c_int;
        // SAFETY: the bytes were written by this very engine.
        Value::run(|context| unsafe { q::JS_ReadObject(context, bytes.as_ptr(), bytes.len() as _, flags) })
    }
}

impl From<CompileError> for Throw {
    fn from(CompileError { message, file, line }: CompileError) -> Self {
        HostError::new("SyntaxError", format!("{file}:{line}: {message}")).into()
    }
}

/// Runs what has been compiled or read.
pub(super) fn evaluate(code: Value) -> JsResult<Value> {
    let code = code.into_raw();
    // SAFETY: the engine takes over the code.
    Value::run(|context| unsafe { q::JS_EvalFunction(context, code) })
}

fn write_bytecode(source: &str, file: &str, goal: Goal) -> JsResult<Vec<u8>> {
    let runtime = runtime::current();
    // SAFETY: the context is live, and each of these only sets a pointer.
    runtime.run(|context| unsafe {
        q::JS_AddIntrinsicEval(context);
        q::JS_AddIntrinsicRegExpCompiler(context);
    })?;
    let terminated = [source.as_bytes(), b"\0"].concat();
    let name = CString::new(file).map_err(Throw::type_error)?;
    let kind = if goal == Goal::Module { q::JS_EVAL_TYPE_MODULE } else { q::JS_EVAL_TYPE_GLOBAL };
    let flags = (kind | q::JS_EVAL_FLAG_COMPILE_ONLY) as c_int;
    let [text, name] = [terminated.as_ptr().cast(), name.as_ptr()];
    // SAFETY: the engine needs a NUL after the source, which it has, and copies what it keeps.
    let code = Value::run(|context| unsafe { q::JS_Eval(context, text, source.len() as _, name, flags) })?;

    // Scripts may look at their own functions' text, but have no use for the host's.
    let strip = if file.starts_with(HOST_FILES) { q::JS_WRITE_OBJ_STRIP_SOURCE } else { 0 };
    let flags = (q::JS_WRITE_OBJ_BYTECODE | strip) as c_int;
    let raw = code.local()?.raw();
    if goal == Goal::Module {
        // It may not be freed like other values, and is left to go with the heap.
        _ = code.clone().into_raw();
    }
    let mut length = 0;
    let length_out = &raw mut length;
    // SAFETY: the context and the code are live.
    let start = runtime.run(|context| unsafe { q::JS_WriteObject(context, length_out, raw, flags) })?;
    if start.is_null() {
        return Err(Fault::new(Cause::OutOfMemory, "").into());
    }
    // SAFETY: the engine has given `length` bytes, which are freed once they have been copied.
    unsafe {
        let bytecode = slice::from_raw_parts(start, length as usize).to_vec();
        q::js_free(runtime.context, start.cast());
        Ok(bytecode)
    }
}

/// The engine loads a module's imports as it compiles it. This one notes them, and gives an empty module for each.
#[derive(Default)]
struct Compiler {
    imports: RefCell<Vec<String>>,
}

impl Loader for Compiler {
    fn resolve(&self, specifier: &str, _: &str) -> JsResult<String> {
        self.imports.borrow_mut().push(specifier.into());
        Ok("\u{1}".into())
    }

    fn load(&self, _: &str) -> JsResult<Module> {
        Ok(Module::Exports(Value::object()))
    }
}

impl Tenant for Compiler {
    fn report(&self, _: &str, _: &Fault) {}

    fn note_time(&self, _: Duration) {}
}
