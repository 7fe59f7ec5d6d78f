//! A counted reference to a JavaScript value, and the primitives.

use std::{borrow::Cow, mem::ManuallyDrop, rc::Rc, slice};

use rquickjs_sys as q;

use super::{
    JsResult, Throw, membrane,
    runtime::{self, Runtime},
};

/// It knows its runtime, and crosses the membrane by itself when another realm uses it. It does not keep that runtime
/// alive, and touches nothing once it is lost.
///
/// Making a value cannot fail. When the realm has no memory left the result is `undefined`, which does no harm because
/// the realm has been halted by then.
pub struct Value {
    raw: q::JSValue,
    /// `None` for what is not counted, such as a number.
    home: Option<Rc<Runtime>>,
}

/// A value as the current runtime may use it.
pub(super) enum Local<'a> {
    Own(&'a Value),
    Imported(Value),
}

impl Local<'_> {
    #[inline]
    pub fn raw(&self) -> q::JSValue {
        match self {
            Self::Own(value) => value.raw,
            Self::Imported(value) => value.raw,
        }
    }
}

impl Value {
    pub const UNDEFINED: Self = Self { raw: q::JS_UNDEFINED, home: None };
    pub const NULL: Self = Self { raw: q::JS_NULL, home: None };

    /// Takes over one count of a value of `home`.
    #[inline]
    pub(super) fn owned(home: Rc<Runtime>, raw: q::JSValue) -> Self {
        let mut value = Self { raw, home: None };
        // Only negative tags are counted.
        if value.tag() < 0 {
            value.home = Some(home);
        }
        value
    }

    /// A new reference to a value that the current runtime lends.
    #[inline]
    pub(super) fn lent(raw: q::JSValue) -> Self {
        let runtime = runtime::current();
        // SAFETY: the runtime has just lent the value, so both are live.
        let raw = unsafe { q::JS_DupValueRT(runtime.raw, raw) };
        Self::owned(runtime, raw)
    }

    /// The result of an engine call that may run scripts, take long or throw.
    #[inline]
    pub(super) fn run(call: impl FnOnce(*mut q::JSContext) -> q::JSValue + Copy) -> JsResult<Self> {
        let runtime = runtime::current();
        let raw = runtime.run(call)?;
        Self::owned(runtime, raw).unless_thrown()
    }

    /// The result of an engine call that runs no script, and fails only for want of memory.
    #[inline]
    pub(super) fn make(call: impl FnOnce(*mut q::JSContext) -> q::JSValue) -> Self {
        let runtime = runtime::current();
        let Some(raw) = runtime.live_context().map(call) else { return Self::UNDEFINED };
        Self::owned(runtime, raw).unless_thrown().unwrap_or_default()
    }

    #[inline(always)]
    fn unless_thrown(self) -> JsResult<Self> {
        if self.tag() == q::JS_TAG_EXCEPTION { Err(Throw::pending()) } else { Ok(self) }
    }

    #[inline]
    pub(super) fn local(&self) -> JsResult<Local<'_>> {
        match &self.home {
            Some(home) if !runtime::is_current(home) => membrane::import(self).map(Local::Imported),
            _ => Ok(Local::Own(self)),
        }
    }

    #[inline]
    pub(super) fn into_local(self) -> JsResult<Self> {
        match &self.home {
            Some(home) if !runtime::is_current(home) => membrane::import(&self),
            _ => Ok(self),
        }
    }

    /// Gives its count to the current runtime. What cannot be brought there is `undefined`.
    #[inline]
    pub(super) fn into_raw(self) -> q::JSValue {
        let mut local = ManuallyDrop::new(self.into_local().unwrap_or_default());
        local.home.take();
        local.raw
    }

    /// The value in its own runtime, which the engine may look at without the gate. `None` once that is lost.
    #[inline]
    pub(super) fn at_home(&self) -> Option<(&Rc<Runtime>, q::JSValue)> {
        let home = self.home.as_ref()?;
        (!home.is_lost()).then_some((home, self.raw))
    }

    pub(super) fn home(&self) -> Option<&Rc<Runtime>> {
        self.home.as_ref()
    }

    /// Answers a question that the engine can answer from the value alone.
    #[inline]
    pub(super) fn test(&self, test: unsafe extern "C" fn(q::JSValue) -> bool) -> bool {
        // SAFETY: the value is live, and each such function only reads its class.
        self.at_home().is_some_and(|(_, raw)| unsafe { test(raw) })
    }

    #[inline]
    pub(super) fn tag(&self) -> i32 {
        // SAFETY: reads the tag of an initialised value.
        unsafe { q::JS_VALUE_GET_NORM_TAG(self.raw) }
    }

    /// Tells objects and symbols apart for as long as they live.
    pub fn identity(&self) -> Option<usize> {
        let has_identity = matches!(self.tag(), q::JS_TAG_OBJECT | q::JS_TAG_SYMBOL);
        // SAFETY: the payload of either is a pointer, which is not followed.
        has_identity.then(|| unsafe { q::JS_VALUE_GET_PTR(self.raw) }.addr())
    }

    pub fn is_undefined(&self) -> bool {
        self.tag() == q::JS_TAG_UNDEFINED
    }

    pub fn is_nullish(&self) -> bool {
        matches!(self.tag(), q::JS_TAG_UNDEFINED | q::JS_TAG_NULL)
    }

    /// `None` for `undefined`.
    pub fn defined(self) -> Option<Self> {
        (!self.is_undefined()).then_some(self)
    }

    /// Functions and arrays are objects too.
    pub fn is_object(&self) -> bool {
        self.tag() == q::JS_TAG_OBJECT
    }

    pub fn is_string(&self) -> bool {
        matches!(self.tag(), q::JS_TAG_STRING | q::JS_TAG_STRING_ROPE)
    }

    pub fn is_symbol(&self) -> bool {
        self.tag() == q::JS_TAG_SYMBOL
    }

    pub fn is_function(&self) -> bool {
        // SAFETY: the context and the value are live.
        self.at_home().is_some_and(|(home, raw)| unsafe { q::JS_IsFunction(home.context, raw) })
    }

    pub fn is_error(&self) -> bool {
        self.original().test(q::JS_IsError)
    }

    /// As `Array.isArray`.
    pub fn is_array(&self) -> bool {
        if !self.test(q::JS_IsProxy) {
            return self.test(q::JS_IsArray);
        }
        let mut target = self.clone();
        while let Some(inner) = target.proxy_part(q::JS_GetProxyTarget) {
            target = inner;
        }
        target.test(q::JS_IsArray)
    }

    pub fn is_truthy(&self) -> bool {
        match self.at_home() {
            // SAFETY: the context and the value are live.
            Some((home, raw)) => unsafe { q::JS_ToBool(home.context, raw) > 0 },
            None if self.home.is_some() => true,
            None => {
                // SAFETY: the context is live, and the value is not counted.
                runtime::current().live_context().is_some_and(|context| unsafe { q::JS_ToBool(context, self.raw) > 0 })
            }
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        // SAFETY: the payload is read under its own tag.
        (self.tag() == q::JS_TAG_BOOL).then(|| unsafe { q::JS_VALUE_GET_BOOL(self.raw) })
    }

    pub fn as_f64(&self) -> Option<f64> {
        // SAFETY: each payload is read under its own tag.
        unsafe {
            match self.tag() {
                q::JS_TAG_INT => Some(q::JS_VALUE_GET_INT(self.raw).into()),
                q::JS_TAG_FLOAT64 => Some(q::JS_VALUE_GET_FLOAT64(self.raw)),
                _ => None,
            }
        }
    }

    pub fn as_string(&self) -> Option<String> {
        if self.is_string() { self.coerce_string().ok() } else { None }
    }

    /// As `Number(value)`.
    pub fn coerce_number(&self) -> JsResult<f64> {
        let value = self.local()?;
        let value = value.raw();
        // SAFETY: the context and the value are live.
        Ok(Self::run(|context| unsafe { q::JS_ToNumber(context, value) })?.as_f64().unwrap_or(f64::NAN))
    }

    /// As `${value}`, with U+FFFD for each lone surrogate.
    pub fn coerce_string(&self) -> JsResult<String> {
        self.with_str(str::to_owned)
    }

    /// Like [`coerce_string`](Self::coerce_string), without a copy where the text is ASCII.
    pub fn with_str<T>(&self, read: impl FnOnce(&str) -> T) -> JsResult<T> {
        let runtime = runtime::current();
        let value = self.local()?;
        let value = value.raw();
        let mut length = 0;
        let length_out = &raw mut length;
        // SAFETY: the context and the value are live.
        let convert = |context| unsafe { q::JS_ToCStringLen2(context, length_out, value, false) };
        let start = match runtime.live_context() {
            Some(context) if self.tag() == q::JS_TAG_STRING => convert(context),
            _ => runtime.run(convert)?,
        };
        if start.is_null() {
            return Err(Throw::pending());
        }
        // SAFETY: the engine has given `length` bytes. No heap is freed while its runtime is on the stack.
        let bytes = unsafe { slice::from_raw_parts(start.cast(), length as usize) };
        let outcome = read(&decode(bytes));
        if let Some(context) = runtime.live_context() {
            // SAFETY: the bytes are the engine's, and are not used again.
            unsafe { q::JS_FreeCString(context, start) };
        }
        Ok(outcome)
    }

    /// A string of exactly these UTF-16 units.
    pub fn from_utf16(units: &[u16]) -> Self {
        // SAFETY: the engine copies the slice.
        Self::make(|context| unsafe { q::JS_NewStringUTF16(context, units.as_ptr(), units.len() as _) })
    }
}

#[inline]
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8. Most texts are short keys, on which a validator takes several times as long.
        return unsafe { str::from_utf8_unchecked(bytes) }.into();
    }
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| replace_surrogates(bytes).into(), Cow::from)
}

/// The engine writes a lone surrogate as three bytes that are not UTF-8, the first of them 0xED.
fn replace_surrogates(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        if chunk.invalid() == [0xed] {
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    text
}

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        if let Some((home, raw)) = self.at_home() {
            // SAFETY: the runtime and the value are live.
            unsafe { q::JS_DupValueRT(home.raw, raw) };
        }
        Self { raw: self.raw, home: self.home.clone() }
    }
}

impl Drop for Value {
    #[inline]
    fn drop(&mut self) {
        if let Some((home, raw)) = self.at_home() {
            // SAFETY: the runtime is live, and this handle owns one count.
            unsafe { q::JS_FreeValueRT(home.raw, raw) };
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::UNDEFINED
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::UNDEFINED
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self { raw: if value { q::JS_TRUE } else { q::JS_FALSE }, home: None }
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        // SAFETY: the context is live.
        Self::make(|context| unsafe { q::JS_NewNumber(context, value) })
    }
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        (value as f64).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        // SAFETY: the engine copies the slice.
        Self::make(|context| unsafe { q::JS_NewStringLen(context, text.as_ptr().cast(), text.len() as _) })
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::UNDEFINED, Into::into)
    }
}
