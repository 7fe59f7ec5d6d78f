//! Built-in methods that take a quicker way through a long text, and leave every other case to the engine.

use std::{
    ffi::{CStr, c_int},
    slice,
};

use memchr::{arch::all::packedpair::HeuristicFrequencyRank, memmem::FinderBuilder};
use rquickjs_sys as q;

use super::subject::{Subject, Units};
use crate::engine::{JsResult, Realm, Value, atom::Atom, native};

/// A longer result is left to the engine, whose memory counts against the realm.
const MAX_REPLACED_UNITS: usize = 4 << 20;

struct Shortcut {
    name: &'static CStr,
    parameters: c_int,
    /// The text is the method's first argument, or else its `this`.
    takes_text: bool,
    /// Below this length the engine is as quick.
    least_units: i64,
    /// `None` leaves it to the engine.
    attempt: fn(&Value, &[Value]) -> JsResult<Option<Value>>,
}

const SHORTCUTS: [Shortcut; 3] = [
    Shortcut { name: c"[Symbol.split]", parameters: 2, takes_text: true, least_units: 1, attempt: split },
    Shortcut { name: c"[Symbol.replace]", parameters: 2, takes_text: true, least_units: 512, attempt: replace },
    Shortcut { name: c"includes", parameters: 1, takes_text: false, least_units: 2048, attempt: includes },
];

pub fn install() -> JsResult<()> {
    let patterns = Value::intrinsic("RegExp.prototype");
    let places = [
        (patterns.clone(), Atom::of(&Value::intrinsic("Symbol.split"))?),
        (patterns, Atom::of(&Value::intrinsic("Symbol.replace"))?),
        (Value::intrinsic("String").get("prototype")?, Atom::new("includes")),
    ];
    for (index, (Shortcut { name, parameters, .. }, (holder, key))) in (0..).zip(SHORTCUTS.iter().zip(places)) {
        let original = holder.get_atom(&key)?;
        let mut original = original.local()?.raw();
        // SAFETY: the context and the value are live, and the engine copies the name and counts the value.
        let method = Value::make(|context| unsafe {
            q::JS_NewCFunctionData2(context, Some(call), name.as_ptr(), *parameters, index, 1, &raw mut original)
        });
        holder.define_as(&key, method, q::JS_PROP_CONFIGURABLE | q::JS_PROP_WRITABLE);
    }
    Ok(())
}

/// It owns nothing outside of the callback, so that a short text costs next to nothing and the alarm may jump over it.
unsafe extern "C" fn call(
    context: *mut q::JSContext,
    this: q::JSValue,
    count: c_int,
    values: *mut q::JSValue,
    index: c_int,
    original: *mut q::JSValue,
) -> q::JSValue {
    let shortcut = &SHORTCUTS[index as usize];
    // SAFETY: the engine lends `count` values and the original. A string's length is read without any script.
    unsafe {
        let arguments = if count == 0 { &[] } else { slice::from_raw_parts(values, count as usize) };
        let text = if shortcut.takes_text { arguments.first().copied() } else { Some(this) };
        let mut length = 0;
        let is_string =
            |text: &q::JSValue| matches!(q::JS_VALUE_GET_NORM_TAG(*text), q::JS_TAG_STRING | q::JS_TAG_STRING_ROPE);
        if let Some(text) = text.filter(is_string)
            && q::JS_GetLength(context, text, &raw mut length) == 0
            && length >= shortcut.least_units
            && let Some(result) = native::callback(Some(q::JS_EXCEPTION), || {
                let arguments = Vec::from_iter(arguments.iter().map(|&value| Value::lent(value)));
                Ok((shortcut.attempt)(&Value::lent(this), &arguments)?.map(Value::into_raw))
            })
        {
            return result;
        }
        q::JS_Call(context, *original, this, count, values)
    }
}

/// The engine compiles the pattern anew, and calls `exec` for each position of the text.
fn split(pattern: &Value, arguments: &[Value]) -> JsResult<Option<Value>> {
    let class = Value::intrinsic("RegExp");
    let is_usual = arguments.get(1).is_none_or(Value::is_undefined)
        && pattern.test(q::JS_IsRegExp)
        && pattern.get("constructor")?.is_intrinsic("RegExp")
        && class.get_at(&Value::intrinsic("Symbol.species"))?.is_intrinsic("RegExp")
        && has_usual_exec(&Value::intrinsic("RegExp.prototype"))?;
    if !is_usual {
        return Ok(None);
    }
    let flags = pattern.get("flags")?.coerce_string()?;
    let copy = class.construct(slice::from_ref(pattern))?;
    let subject = Subject::new(&copy, &arguments[0])?;
    let Some(mut subject) = subject.filter(|subject| subject.has_flags(&flags) && !flags.contains('y')) else {
        return Ok(None);
    };

    let pieces = Value::array([]);
    let mut indices = 0..;
    let mut push =
        |piece| _ = pieces.define_fresh(&Atom::index(indices.next().unwrap_or_default()), piece, q::JS_PROP_C_W_E);
    let (mut done, mut from) = (0, 0);
    while let Some(found) = subject.find(from)?.filter(|found| found.start < subject.length()) {
        if found.end == done {
            from = subject.after(from);
            continue;
        }
        push(subject.text().part(done..found.start).to_value());
        subject.groups().for_each(|group| push(group.map(|group| subject.text().part(group).to_value()).into()));
        (done, from) = (found.end, found.end);
    }
    push(subject.text().part(done..subject.length()).to_value());
    Ok(Some(pieces))
}

/// Every match, by a fixed text. The engine makes two arrays for each.
fn replace(pattern: &Value, arguments: &[Value]) -> JsResult<Option<Value>> {
    let [text, replacement, ..] = arguments else { return Ok(None) };
    let Some(replacement) = units_of(replacement)?.filter(|units| !units.contains(&b'$'.into())) else {
        return Ok(None);
    };
    if !pattern.test(q::JS_IsRegExp) || !has_usual_exec(pattern)? {
        return Ok(None);
    }
    let flags = pattern.get("flags")?.coerce_string()?;
    let is_at_start = pattern.own_value(&Atom::new("lastIndex"))?.and_then(|index| index.as_f64()) == Some(0.0);
    if !is_at_start || !flags.contains('g') || flags.contains('y') {
        return Ok(None);
    }
    let Some(mut subject) = Subject::new(pattern, text)?.filter(|subject| subject.has_flags(&flags)) else {
        return Ok(None);
    };

    let mut replaced = Vec::new();
    let (mut done, mut from) = (0, 0);
    while let Some(found) = subject.find(from)? {
        if replaced.len() + replacement.len() + subject.length() - done > MAX_REPLACED_UNITS {
            return Ok(None);
        }
        subject.text().part(done..found.start).append_to(&mut replaced);
        replaced.extend_from_slice(&replacement);
        (done, from) = (found.end, if found.is_empty() { subject.after(found.end) } else { found.end });
    }
    if from == 0 {
        return Ok(Some(text.clone()));
    }
    subject.text().part(done..subject.length()).append_to(&mut replaced);
    Ok(Some(Units::Utf16(&replaced).to_value()))
}

/// The engine looks at a text that is not Latin-1 one unit at a time.
fn includes(text: &Value, arguments: &[Value]) -> JsResult<Option<Value>> {
    /// Half the bytes of such a text are often 0.
    struct ZeroIsCommon;
    impl HeuristicFrequencyRank for ZeroIsCommon {
        fn rank(&self, byte: u8) -> u8 {
            u8::from(byte == 0 || byte == b' ')
        }
    }
    let [word] = arguments else { return Ok(None) };
    let Some(word) = units_of(word)? else { return Ok(None) };
    let any_pattern = Realm::cached("any pattern", || Value::intrinsic("RegExp").construct(&[]))?;
    let Some(subject) = Subject::new(&any_pattern, text)? else { return Ok(None) };
    let Units::Utf16(text) = subject.text() else { return Ok(None) };
    let finder = FinderBuilder::new().build_forward_with_ranker(ZeroIsCommon, bytemuck::cast_slice::<_, u8>(&word));
    // A match that begins within a unit is none, and rare enough to leave the rest to the engine.
    Ok(match finder.find(bytemuck::cast_slice(text)) {
        Some(at) if at % 2 == 1 => None,
        found => Some(found.is_some().into()),
    })
}

fn has_usual_exec(holder: &Value) -> JsResult<bool> {
    Ok(holder.get("exec")?.is_intrinsic("RegExp.prototype.exec"))
}

/// Those of a short string. Text with a lone surrogate is left to the engine.
fn units_of(value: &Value) -> JsResult<Option<Vec<u16>>> {
    if value.tag() != q::JS_TAG_STRING {
        return Ok(None);
    }
    value.with_str(|text| (text.len() <= 4096 && !text.contains('\u{fffd}')).then(|| text.encode_utf16().collect()))
}
