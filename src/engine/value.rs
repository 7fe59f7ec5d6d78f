//! A counted reference to a JavaScript value, and the primitives.

use std::{mem::ManuallyDrop, slice};

use rquickjs_sys as q;

use super::{
    JsResult, Throw,
    engine::{cx, engine},
};

/// Making a value cannot fail. When the run has no memory left the result is `undefined`, which does no harm because
/// the run has been halted by then.
#[repr(transparent)]
pub struct Value(pub(super) q::JSValue);

impl Value {
    pub const UNDEFINED: Self = Self(q::JS_UNDEFINED);
    pub const NULL: Self = Self(q::JS_NULL);

    /// Takes over the result of an engine call that may have thrown.
    #[inline(always)]
    pub(super) fn checked(raw: q::JSValue) -> JsResult<Self> {
        let value = Self(raw);
        if value.tag() == q::JS_TAG_EXCEPTION { Err(Throw::pending()) } else { Ok(value) }
    }

    /// Takes over the result of an engine call that fails only for want of memory.
    pub(super) fn made(raw: q::JSValue) -> Self {
        Self::checked(raw).unwrap_or_default()
    }

    /// A new reference to a value that the engine lends.
    pub(super) fn lent(raw: q::JSValue) -> Self {
        Self::clone(&ManuallyDrop::new(Self(raw)))
    }

    pub(super) fn into_raw(self) -> q::JSValue {
        ManuallyDrop::new(self).0
    }

    pub(super) fn tag(&self) -> i32 {
        // SAFETY: reads the tag of an initialised value.
        unsafe { q::JS_VALUE_GET_NORM_TAG(self.0) }
    }

    /// Tells objects apart for as long as they live.
    pub fn identity(&self) -> Option<usize> {
        // SAFETY: an object's payload is a pointer, which is not followed.
        self.is_object().then(|| unsafe { q::JS_VALUE_GET_PTR(self.0) }.addr())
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

    pub fn is_function(&self) -> bool {
        // SAFETY: the context and the value are live.
        unsafe { q::JS_IsFunction(cx(), self.0) }
    }

    pub fn is_error(&self) -> bool {
        // SAFETY: the value is live.
        unsafe { q::JS_IsError(self.0) }
    }

    /// As `Array.isArray`.
    pub fn is_array(&self) -> bool {
        let mut target = self.clone();
        // SAFETY: the context and the values are live.
        unsafe {
            while q::JS_IsProxy(target.0) {
                target = Self::made(q::JS_GetProxyTarget(cx(), target.0));
            }
            q::JS_IsArray(target.0)
        }
    }

    pub fn is_truthy(&self) -> bool {
        // SAFETY: the context and the value are live.
        unsafe { q::JS_ToBool(cx(), self.0) > 0 }
    }

    pub fn as_bool(&self) -> Option<bool> {
        (self.tag() == q::JS_TAG_BOOL).then(|| self.is_truthy())
    }

    pub fn as_f64(&self) -> Option<f64> {
        // SAFETY: each payload is read under its own tag.
        unsafe {
            match self.tag() {
                q::JS_TAG_INT => Some(q::JS_VALUE_GET_INT(self.0).into()),
                q::JS_TAG_FLOAT64 => Some(q::JS_VALUE_GET_FLOAT64(self.0)),
                _ => None,
            }
        }
    }

    pub fn as_string(&self) -> Option<String> {
        self.is_string().then(|| self.coerce_string().ok()).flatten()
    }

    /// As `Number(value)`.
    pub fn coerce_number(&self) -> JsResult<f64> {
        // SAFETY: the context and the value are live.
        Ok(Self::checked(unsafe { q::JS_ToNumber(cx(), self.0) })?.as_f64().unwrap_or(f64::NAN))
    }

    /// As `${value}`, with U+FFFD for each lone surrogate.
    pub fn coerce_string(&self) -> JsResult<String> {
        self.with_str(str::to_owned)
    }

    pub(super) fn with_str<T>(&self, read: impl FnOnce(&str) -> T) -> JsResult<T> {
        let mut length = 0;
        // SAFETY: the engine gives `length` bytes, which stay valid until they are freed here.
        unsafe {
            let start = q::JS_ToCStringLen2(cx(), &mut length, self.0, false);
            if start.is_null() {
                return Err(Throw::pending());
            }
            let bytes = slice::from_raw_parts(start.cast(), length as usize);
            let outcome = match str::from_utf8(bytes) {
                Ok(text) => read(text),
                Err(_) => read(&replace_surrogates(bytes)),
            };
            q::JS_FreeCString(cx(), start);
            Ok(outcome)
        }
    }

    /// A `Uint8Array` with a copy of `bytes`.
    pub fn bytes(bytes: &[u8]) -> Self {
        // SAFETY: the engine copies the slice.
        Self::made(unsafe { q::JS_NewUint8ArrayCopy(cx(), bytes.as_ptr(), bytes.len() as _) })
    }

    /// A copy of a `Uint8Array`'s contents.
    pub fn as_bytes(&self) -> Option<Vec<u8>> {
        let mut length = 0;
        // SAFETY: the engine gives `length` bytes, which are copied before anything else runs.
        unsafe {
            let start = q::JS_GetUint8Array(cx(), &mut length, self.0);
            if start.is_null() {
                Throw::pending();
                return None;
            }
            Some(slice::from_raw_parts(start, length as usize).to_vec())
        }
    }
}

/// The engine writes a lone surrogate as three bytes that are not UTF-8, the first of them 0xED.
fn replace_surrogates(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend((chunk.invalid() == [0xed]).then_some(char::REPLACEMENT_CHARACTER));
    }
    text
}

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        // SAFETY: the value is live. Only negative tags are counted.
        Self(if self.tag() < 0 { unsafe { q::JS_DupValueRT(engine().runtime, self.0) } } else { self.0 })
    }
}

impl Drop for Value {
    #[inline]
    fn drop(&mut self) {
        if self.tag() < 0 {
            // SAFETY: this handle owns one count, and the runtime is never freed.
            unsafe { q::JS_FreeValueRT(engine().runtime, self.0) };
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
        Self(if value { q::JS_TRUE } else { q::JS_FALSE })
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        // SAFETY: the context is live.
        Self(unsafe { q::JS_NewNumber(cx(), value) })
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
        Self::made(unsafe { q::JS_NewStringLen(cx(), text.as_ptr().cast(), text.len() as _) })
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
