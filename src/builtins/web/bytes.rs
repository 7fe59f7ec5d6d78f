//! What the web's classes do with bytes, whichever plugin those belong to.

use std::{cell::RefCell, rc::Rc};

use crate::{
    base::{tasks, text},
    cordis::{Fiber, Owner},
    engine::{Args, Charge, HostError, JsResult, Throw, Value},
};

/// What a [`Collector`] leaves free, so that the plugin can still take the next chunk and handle the error.
const SPARE_BYTES: usize = 1 << 20;

struct Collector {
    owner: Rc<Owner>,
    bytes: RefCell<Vec<u8>>,
    charge: RefCell<Charge>,
}

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let owner = lifetime.owner.clone();
    let collector = Value::class(
        "Collector",
        move |_| Ok(Collector { owner: owner.clone(), bytes: RefCell::default(), charge: owner.charge(0)?.into() }),
        |prototype| {
            prototype
                .clone()
                .method("add", |args| args.instance::<Collector>()?.add(&args[0]))
                .method("takeBytes", |args| Ok(Value::bytes(&args.instance::<Collector>()?.take())))
                .method("clear", |args| args.instance::<Collector>().map(|collector| drop(collector.take())))
                .method("takeText", |args| args.instance::<Collector>()?.take_text());
        },
    );
    let lifetime = lifetime.clone();
    Ok(Value::object()
        .with("Collector", collector)
        .method("isView", |args| Ok(args[0].is_view()))
        .method("isBytes", |args| Ok(args[0].with_bytes(|_| ()).is_some()))
        .method("copyBytes", copy_bytes)
        .method("copyInto", copy_into)
        .method("viewLike", |args| {
            let parts = [args[0].get("buffer")?, args[0].get("byteOffset")?, args[1].clone()];
            Value::built_in_class(&args[0].kind())?.construct(&parts)
        })
        .method("encodeText", |args| args[0].with_str(|text| Value::bytes(text.as_bytes())))
        .method("decodeText", |args| args[0].with_bytes(decode).ok_or_else(not_bytes))
        .method("pause", move |_| {
            lifetime.check_in_use()?;
            Value::promise(tasks::yield_to_io(), Ok)
        }))
}

fn copy_bytes(args: &Args) -> JsResult<Value> {
    let start = args[1].as_f64().unwrap_or_default() as usize;
    let end = args[2].as_f64().unwrap_or(f64::INFINITY) as usize;
    let part = args[0].with_bytes(|bytes| bytes.get(start..end.min(bytes.len())).unwrap_or_default().to_vec());
    Ok(Value::bytes(&part.ok_or_else(not_bytes)?))
}

fn copy_into(args: &Args) -> JsResult<usize> {
    let offset = args[2].as_f64().unwrap_or_default() as usize;
    let room = args[1].with_bytes(|target| target.len().saturating_sub(offset)).ok_or_else(not_bytes)?;
    let source = args[0].with_bytes(|source| source[..room.min(source.len())].to_vec()).ok_or_else(not_bytes)?;
    let copied = args[1].with_bytes_mut(|target| {
        target.get_mut(offset..offset + source.len())?.copy_from_slice(&source);
        Some(source.len())
    });
    Ok(copied.flatten().unwrap_or_default())
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode_with_bom_removal(bytes).0.into_owned()
}

fn not_bytes() -> Throw {
    HostError::new("TypeError", "expected an ArrayBuffer, a typed array or a DataView")
        .with("code", "ERR_INVALID_ARG_TYPE")
        .into()
}

impl Collector {
    fn add(&self, part: &Value) -> JsResult<()> {
        let length = part.with_bytes(<[u8]>::len).ok_or_else(not_bytes)?;
        let mut bytes = self.bytes.take();
        let total = bytes.len() + length;
        if !self.has_room(length, total) || !self.charge.borrow_mut().resize(total) {
            self.take();
            return Err(self.too_large(total));
        }
        part.with_bytes(|part| bytes.extend_from_slice(part));
        self.bytes.replace(bytes);
        Ok(())
    }

    fn take(&self) -> Vec<u8> {
        _ = self.charge.borrow_mut().resize(0);
        self.bytes.take()
    }

    fn take_text(&self) -> JsResult<Value> {
        let bytes = self.take();
        let text = encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0;
        let needed = if text.is_ascii() { text.len() } else { 2 * text::utf16_len(&text) };
        if self.has_room(needed, needed) { Ok((*text).into()) } else { Err(self.too_large(needed)) }
    }

    /// A small whole needs as little to spare.
    fn has_room(&self, more: usize, total: usize) -> bool {
        self.owner.memory_left() >= more + total.min(SPARE_BYTES)
    }

    fn too_large(&self, bytes: usize) -> Throw {
        let left = self.owner.memory_left();
        let message = format!(
            "{bytes} bytes or more do not fit in the plugin's memory, of which {left} are free; read the body as a stream"
        );
        HostError::new("TypeError", message).with("code", "WEB_FETCH_TOO_LARGE").into()
    }
}
