//! Typed arrays and their buffers, whichever realm they belong to.

use std::{ptr::NonNull, slice};

use rquickjs_sys as q;

use super::{JsResult, Throw, Value, late, runtime};

impl Value {
    /// A `Uint8Array` with a copy of `bytes`.
    pub fn bytes(bytes: &[u8]) -> Self {
        // Only a realm that has been halted fails to get the class.
        _ = late::add_for("Uint8Array");
        // SAFETY: the engine copies the slice.
        Self::make(|context| unsafe { q::JS_NewUint8ArrayCopy(context, bytes.as_ptr(), bytes.len() as _) })
    }

    /// A copy of what a typed array, a `DataView` or an `ArrayBuffer` holds.
    pub fn as_bytes(&self) -> Option<Vec<u8>> {
        self.with_bytes(<[u8]>::to_vec)
    }

    /// Lends those bytes. Being `Send`, the closure has no value through which a script could change them meanwhile.
    pub fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> T + Send) -> Option<T> {
        self.with_bytes_mut(|bytes| read(bytes))
    }

    /// Like [`with_bytes`](Self::with_bytes), to write to them.
    pub fn with_bytes_mut<T>(&self, write: impl FnOnce(&mut [u8]) -> T + Send) -> Option<T> {
        let original = self.original();
        let (buffer, range) = original.buffer_and_range()?;
        let (home, buffer) = buffer.at_home()?;
        let mut length = 0;
        // SAFETY: the context and the value are live.
        let Some(start) = NonNull::new(unsafe { q::JS_GetArrayBuffer(home.context, &mut length, buffer) }) else {
            // As on the web, a detached buffer is an empty one.
            home.clear_exception();
            return Some(write(&mut []));
        };
        // SAFETY: the engine has given `length` bytes, which nothing else touches until the closure returns.
        let all = unsafe { slice::from_raw_parts_mut(start.as_ptr(), length as usize) };
        Some(write(match range {
            Some((offset, length)) => all.get_mut(offset..offset + length).unwrap_or_default(),
            None => all,
        }))
    }

    /// The UTF-16 units of `${value}`, lone surrogates included.
    pub fn to_utf16(&self) -> JsResult<Vec<u16>> {
        let runtime = runtime::current();
        let value = self.local()?;
        let value = value.raw();
        let mut length = 0;
        let length_out = &raw mut length;
        // SAFETY: the context and the value are live.
        let start = runtime.run(|context| unsafe { q::JS_ToCStringLenUTF16(context, length_out, value) })?;
        if start.is_null() {
            return Err(Throw::pending());
        }
        // SAFETY: the engine has given `length` units.
        let units = unsafe { slice::from_raw_parts(start, length as usize) }.to_vec();
        if let Some(context) = runtime.live_context() {
            // SAFETY: the units are the engine's, and are not used again.
            unsafe { q::JS_FreeCStringUTF16(context, start) };
        }
        Ok(units)
    }

    /// Whether it is a typed array or a `DataView`, as `ArrayBuffer.isView` says.
    pub fn is_view(&self) -> bool {
        let original = self.original();
        // SAFETY: the value is live.
        original.test(q::JS_IsDataView)
            || original.at_home().is_some_and(|(_, raw)| unsafe { q::JS_GetTypedArrayType(raw) } >= 0)
    }

    /// The buffer, and for a view its offset and its length.
    fn buffer_and_range(&self) -> Option<(Value, Option<(usize, usize)>)> {
        if self.test(q::JS_IsArrayBuffer) {
            return Some((self.clone(), None));
        }
        if self.test(q::JS_IsDataView) {
            let number = |key| Some(self.get(key).ok()?.as_f64()? as usize);
            let range = number("byteOffset")
                .zip(number("byteLength"))
                .filter(|(offset, length)| offset.checked_add(*length).is_some())?;
            let buffer = self.get("buffer").ok()?.original();
            return buffer.test(q::JS_IsArrayBuffer).then_some((buffer, Some(range)));
        }
        let (home, view) = self.at_home().filter(|_| self.is_view())?;
        let mut offset = 0;
        let mut length = 0;
        // SAFETY: the context and the value are live, and the result is taken over.
        let buffer = unsafe { q::JS_GetTypedArrayBuffer(home.context, view, &mut offset, &mut length, &mut 0) };
        let buffer = Value::owned(home.clone(), buffer);
        if !buffer.is_object() {
            home.clear_exception();
            return Some((Value::bytes(&[]).get("buffer").ok()?, None));
        }
        Some((buffer, Some((offset as usize, length as usize))))
    }
}
