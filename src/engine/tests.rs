//! The engine by itself: realms without plugins.

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    sync::Mutex,
    time::Duration,
};

use super::*;
use crate::base::tasks;

const LIMITS: Limits = Limits { cpu: Duration::from_millis(100), memory: 8 << 20, total_memory: 64 << 20 };
const NEVER_POLLS: &str = "[].sort.call({ length: 2 ** 53 - 1 })";

#[derive(Default)]
struct Log(RefCell<Vec<String>>);

impl Tenant for Log {
    fn report(&self, what: &str, fault: &Fault) {
        self.0.borrow_mut().push(format!("{what}: {}", fault.message));
    }

    fn note_time(&self, _: Duration) {}
}

/// Modules from a list of names and sources.
struct Files(&'static [(&'static str, &'static str)]);

impl Loader for Files {
    fn resolve(&self, specifier: &str, _: &str) -> JsResult<String> {
        Ok(specifier.into())
    }

    fn load(&self, name: &str) -> JsResult<Module> {
        let (_, source) =
            self.0.iter().find(|(file, _)| *file == name).ok_or_else(|| Throw::error(format!("no {name}")))?;
        Ok(Module::Code {
            compiled: compile(source, name, Goal::Module)?.into(),
            meta: Value::object().with("name", name),
        })
    }
}

/// The process has one alarm, so these tests take turns.
fn alone(test: impl FnOnce()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    with_stack(test);
}

fn realm() -> (Realm, Rc<Account>) {
    let account = Account::new("the realm".into(), LIMITS);
    let realm = Realm::new(account.clone(), Rc::new(Log::default())).unwrap();
    realm.set_loader(Rc::new(Files(&[])));
    (realm, account)
}

fn evaluate(realm: &Realm, source: &str) -> Result<Value, Fault> {
    realm.call(&CallOptions::default(), || compile(source, "test.js", Goal::Script)?.run())
}

fn text_of(realm: &Realm, source: &str) -> String {
    let value = evaluate(realm, source).unwrap();
    realm.call(&CallOptions::default(), || value.coerce_string()).unwrap()
}

fn give(realm: &Realm, name: &str, value: impl FnOnce() -> Value) {
    realm.call(&CallOptions::default(), || Ok(Realm::globals().with(name, value()))).unwrap();
}

#[test]
fn a_new_realm_has_few_empty_arenas() {
    alone(|| {
        let (realm, account) = realm();
        assert!(account.bytes() < 150 << 10, "{}", account.bytes());
        // Every size of block overflows its short arena, is freed in another order, and is used again.
        let churn = "let texts = []
            for (let round = 0; round < 3; round++) {
                texts = texts.filter((_, index) => index % 3 === round)
                for (let size = 1; size < 600; size++) for (const letter of 'abcde') texts.push(letter.repeat(size))
            }
            texts.every(text => text === text[0].repeat(text.length))";
        assert_eq!(text_of(&realm, churn), "true");
    });
}

#[test]
fn a_value_cannot_be_used_outside_the_gate() {
    alone(|| {
        let (realm, _) = realm();
        let function = evaluate(&realm, "() => { globalThis.ran = true }").unwrap();
        assert!(catch_unwind(AssertUnwindSafe(|| function.apply(&[]).is_ok())).is_err());
        assert_eq!(text_of(&realm, "typeof ran"), "undefined");
    });
}

#[test]
fn an_interrupted_realm_keeps_its_variables() {
    alone(|| {
        let (realm, account) = realm();
        let fault = evaluate(&realm, "var kept = 7; for (;;) new Promise(() => { for (;;); })").err().unwrap();
        assert_eq!(fault.cause, Cause::Timeout);
        assert_eq!(text_of(&realm, "kept"), "7");
        assert!(!account.verdict.is_set());
    });
}

#[test]
fn an_abandoned_realm_gives_back_all_its_memory_and_its_natives() {
    alone(|| {
        let (realm, account) = realm();
        let captured = Rc::new(());
        let capture = captured.clone();
        give(&realm, "through", || {
            Value::function("", move |args| {
                let _ = &capture;
                args[0].apply(&[])
            })
        });
        let kept = evaluate(&realm, "({})").unwrap();
        let fault = evaluate(&realm, &format!("through(() => through(() => {NEVER_POLLS}))")).err().unwrap();
        assert_eq!(fault.cause, Cause::Timeout);
        assert_eq!((account.bytes(), Rc::strong_count(&captured)), (0, 1));
        assert!(account.verdict.get().unwrap().may_restart);
        assert!(realm.call(&CallOptions::default(), || kept.clone().get("any")).is_err());
    });
}

#[test]
fn a_realm_lives_while_another_uses_it_and_no_longer() {
    alone(|| {
        let (provider, account) = realm();
        let (consumer, _) = realm();
        let counter = evaluate(&provider, "let count = 0; () => ++count").unwrap();
        give(&consumer, "next", || counter);
        drop(provider);
        tasks::run_ready();
        assert_eq!(text_of(&consumer, "next() + next()"), "3");
        evaluate(&consumer, "next = null").unwrap();
        tasks::run_ready();
        assert_eq!(account.bytes(), 0);
    });
}

#[test]
fn a_native_class_can_be_extended_and_knows_its_instances() {
    alone(|| {
        let (realm, _) = realm();
        give(&realm, "Cell", || {
            Value::class(
                "Cell",
                |args| args[0].coerce_number(),
                |prototype| {
                    prototype.define_getter("value", |args| Ok(*args.instance::<f64>()?));
                },
            )
        });
        assert_eq!(
            text_of(&realm, "class Twice extends Cell { get twice() { return 2 * this.value } }; new Twice(4).twice"),
            "8"
        );
        for misuse in ["Cell(1)", "Cell.prototype.value"] {
            assert!(evaluate(&realm, misuse).is_err(), "{misuse}");
        }
    });
}

#[test]
fn bytes_are_borrowed_from_any_view_of_any_realm() {
    alone(|| {
        let (provider, _) = realm();
        let (consumer, _) = realm();
        give(&consumer, "sum", || {
            Value::function(
                "",
                |args| Ok(args[0].with_bytes(|bytes| bytes.iter().copied().map(f64::from).sum::<f64>())),
            )
        });
        let bytes = evaluate(&provider, "new Uint8Array([1, 2, 4, 8])").unwrap();
        give(&consumer, "bytes", || bytes);
        let views =
            "[bytes, bytes.buffer, bytes.subarray(2), new DataView(bytes.buffer, 1, 2), new Uint16Array([257]), [1]]";
        assert_eq!(text_of(&consumer, &format!("{views}.map(sum)")), "15,15,12,6,2,");
        assert_eq!(text_of(&consumer, "const gone = new Uint8Array([1]); gone.buffer.transfer(); sum(gone)"), "0");
    });
}

#[test]
fn long_native_work_is_stopped_at_the_budget() {
    alone(|| {
        let (realm, _) = realm();
        give(&realm, "work", || {
            Value::function("", |_| -> JsResult<()> {
                loop {
                    Realm::check_running()?;
                }
            })
        });
        assert_eq!(evaluate(&realm, "try { work() } catch {}").err().unwrap().cause, Cause::Timeout);
        assert!(!realm.is_lost());
    });
}

#[test]
fn modules_may_import_one_another_and_a_missing_one_breaks_nothing() {
    alone(|| {
        let (realm, _) = realm();
        realm.set_loader(Rc::new(Files(&[
            (
                "even",
                "import { odd } from 'odd'; export const even = n => n === 0 || odd(n - 1), { name } = import.meta",
            ),
            ("odd", "import { even } from 'even'; export const odd = n => n !== 0 && even(n - 1)"),
            ("broken", "import 'even'; import 'broken'; import 'missing'"),
        ])));
        let import = |name| realm.call(&CallOptions::default(), || Realm::import(name));
        assert_eq!(import("broken").err().unwrap().message, "no missing");
        let module = import("even").unwrap();
        give(&realm, "module", || module);
        assert_eq!(text_of(&realm, "[module.even(10), module.even(7), module.name]"), "true,false,even");
    });
}
