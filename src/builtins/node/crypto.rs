//! The natives of `node:crypto`. The script feeds them in pieces, between which it can be stopped.

use std::{cell::RefCell, rc::Rc};

use super::encodings::{lend, lend_both};
use crate::{
    base::digest::{self, Algorithm, Hash, Hmac, Pbkdf2},
    cordis::Fiber,
    engine::{Args, Charge, JsResult, Realm, Throw, Value},
};

/// The state of an HMAC, which is the larger kind.
const DIGEST_BYTES: usize = 512;

#[derive(Clone)]
enum State {
    Plain(Box<Hash>),
    Keyed(Box<Hmac>),
}

struct Digest {
    state: RefCell<State>,
    _charge: Charge,
}

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .with("PIECE_BYTES", digest::PIECE_BYTES)
        .method("begin", begin)
        .method("copy", |args| carry(digest_of(args)?.state.borrow().clone()))
        .method("update", update)
        .method("finish", |args| {
            Ok(Value::bytes(&match digest_of(args)?.state.borrow().clone() {
                State::Plain(hash) => hash.finish(),
                State::Keyed(mac) => mac.finish(),
            }))
        })
        .method("beginPbkdf2", begin_pbkdf2)
        .method("fillRandom", |args| args[0].with_bytes_mut(getrandom::fill).transpose().map_err(Throw::error))
        .method("randomUUID", |_| Ok(uuid::Uuid::new_v4().to_string()))
        .method("equalInConstantTime", |args| lend_both(args, digest::equal_in_constant_time)))
}

fn begin(args: &Args) -> JsResult<Value> {
    let algorithm = algorithm_of(&args[0])?;
    if args[1].is_undefined() {
        return carry(State::Plain(Hash::new(algorithm).into()));
    }
    carry(State::Keyed(lend(&args[1], |key| Hmac::new(algorithm, key))?.into()))
}

fn update(args: &Args) -> JsResult<()> {
    let digest = digest_of(args)?;
    let mut state = digest.state.borrow().clone();
    lend(&args[1], |bytes| match &mut state {
        State::Plain(hash) => hash.update(bytes),
        State::Keyed(mac) => mac.update(bytes),
    })?;
    digest.state.replace(state);
    Ok(())
}

/// Gives a function that works for a moment, and gives the key once it is whole.
fn begin_pbkdf2(args: &Args) -> JsResult<Value> {
    let algorithm = algorithm_of(&args[2])?;
    let iterations = args[3].coerce_number()?.clamp(1.0, f64::from(i32::MAX)) as u32;
    let length = args[4].coerce_number()?.clamp(0.0, f64::from(i32::MAX)) as usize;
    let charge = Realm::charge(length + 2 * DIGEST_BYTES)?;
    let work = lend_both(args, |password, salt| Pbkdf2::new(algorithm, password, salt, iterations, length))?;
    let work = RefCell::new((work, charge));
    Ok(Value::function("step", move |_| Ok(work.borrow_mut().0.step().map(|key| Value::bytes(&key)))))
}

fn carry(state: State) -> JsResult<Value> {
    Ok(Value::carrying(Rc::new(Digest { state: state.into(), _charge: Realm::charge(DIGEST_BYTES)? }), Vec::new()))
}

fn digest_of(args: &Args) -> JsResult<Rc<Digest>> {
    args[0].data().ok_or_else(|| Throw::type_error("that is not a digest"))
}

fn algorithm_of(name: &Value) -> JsResult<Algorithm> {
    name.with_str(Algorithm::named)?.ok_or_else(|| Throw::type_error("that is not a known digest"))
}
