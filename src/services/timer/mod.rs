//! `ctx.timer` and the global timers. One sleeper serves them all.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    rc::Rc,
    time::{Duration, Instant},
};

use tokio::sync::Notify;

use crate::{
    base::tasks,
    cordis::{EffectId, Fiber, HostService, Run},
    engine::{Args, Charge, Continuation, Glue, JsResult, Realm, Value},
};

const DECLARATION: &str = include_str!("timer.d.ts");

const HELPERS: Glue = Glue { name: "timer.js", source: include_str!("timer.js") };

const SETTERS: [&str; 3] = ["setTimeout", "setInterval", "setImmediate"];

/// The web's limit, about 25 days.
const MAX_DELAY_MS: f64 = i32::MAX as f64;
/// After firing timers for this long, the sleeper lets requests in.
const BURST: Duration = Duration::from_millis(10);
const TIMER_BYTES: usize = 512;

thread_local! {
    static MOUNTED: Cell<Option<&'static Timers>> = const { Cell::new(None) };
}

/// The global timers that give numbers, from which those of modules are built.
pub fn numbered(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let timers = MOUNTED.get().expect("every run has had the service installed");
    let functions = SETTERS.into_iter().fold(Value::object(), |functions, name| {
        let lifetime = lifetime.clone();
        functions.method(name, move |args| timers.set_global(name, &lifetime, args))
    });
    Ok(functions.method("clear", |args| timers.clear(args)))
}

#[derive(Default)]
pub struct Timers {
    /// By deadline, and then in the order in which they were put here.
    queue: RefCell<BTreeMap<(Instant, u64), Rc<Timer>>>,
    by_id: RefCell<HashMap<u64, Rc<Timer>>>,
    last_id: Cell<u64>,
    last_place: Cell<u64>,
    changed: Notify,
}

struct Timer {
    id: u64,
    /// Its key in the queue.
    place: Cell<(Instant, u64)>,
    period: Option<Duration>,
    /// The callback, and then its arguments.
    call: Vec<Value>,
    origin: Continuation,
    fiber: Rc<Fiber>,
    effect: Cell<Option<EffectId>>,
    /// It goes on past the end of its run while a call that was in flight then still waits.
    serves_call: bool,
    _charge: Charge,
}

impl HostService for Timers {
    fn key(&self) -> &'static str {
        "timer"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn shortcuts(&self) -> &'static [&'static str] {
        &["timeout", "interval", "setTimeout", "setInterval", "throttle", "debounce"]
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        Ok(self.shortcuts().iter().fold(Value::object(), |object, &name| {
            let fiber = fiber.clone();
            object.method(name, move |args| match (name, args[0].is_function()) {
                ("timeout" | "setTimeout", true) => self.set_on_fiber(&fiber, args, false),
                ("interval" | "setInterval", true) => self.set_on_fiber(&fiber, args, true),
                _ => HELPERS.load(|| Value::UNDEFINED)?.get(name)?.call(&self.primitives(&fiber), args.all),
            })
        }))
    }

    fn install(&'static self, run: &Rc<Run>) -> JsResult<()> {
        MOUNTED.set(Some(self));
        for name in SETTERS {
            let lifetime = run.lifetime.clone();
            Realm::lazy_global(name, move || {
                let lifetime = lifetime.clone();
                Ok(Value::function(name, move |args| self.set_global(name, &lifetime, args)))
            });
        }
        for name in ["clearTimeout", "clearInterval", "clearImmediate"] {
            Realm::lazy_global(name, move || Ok(Value::function(name, move |args| self.clear(args))));
        }
        Ok(())
    }
}

impl Timers {
    /// What the helpers in `timer.js` are built from.
    fn primitives(&'static self, fiber: &Rc<Fiber>) -> Value {
        let [once, repeating, owner] = [(); 3].map(|()| fiber.clone());
        Value::object()
            .method("after", move |args| self.set_on_fiber(&once, args, false))
            .method("every", move |args| self.set_on_fiber(&repeating, args, true))
            .method("onUnload", move |args| {
                owner.check_open()?;
                let origin = Continuation::here();
                let callback = args[0].clone();
                Ok(owner.own(move || origin.resume("ending a timer", || callback.apply(&[]))))
            })
    }

    fn set_on_fiber(&'static self, fiber: &Rc<Fiber>, args: &Args, repeats: bool) -> JsResult<Value> {
        let timer = self.set(fiber, vec![args[0].clone()], delay(&args[1])?, repeats, false)?;
        Ok(timer.effect.get().map(|effect| fiber.disposer(effect)).into())
    }

    fn set_global(&'static self, name: &str, lifetime: &Rc<Fiber>, args: &Args) -> JsResult<f64> {
        let (delay, extra) = if name == "setImmediate" { (Duration::ZERO, 1) } else { (delay(&args[1])?, 2) };
        let call = [args.function(0, "the timer's callback")?].into_iter().chain(args.all.iter().skip(extra).cloned());
        let applying = Continuation::here().activity.ambient.applying.and_then(|fiber| fiber.downcast::<Fiber>().ok());
        let applying = applying.filter(|fiber| Rc::ptr_eq(&fiber.owner, &lifetime.owner));
        let fiber = applying.as_ref().unwrap_or(lifetime);
        Ok(self.set(fiber, call.collect(), delay, name == "setInterval", applying.is_none())?.id as f64)
    }

    fn set(
        &'static self,
        fiber: &Rc<Fiber>,
        call: Vec<Value>,
        delay: Duration,
        repeats: bool,
        serves_call: bool,
    ) -> JsResult<Rc<Timer>> {
        let origin = Continuation::here();
        if fiber.is_open() || !(serves_call && origin.activity.is_awaited()) {
            fiber.check_open()?;
        }
        let timer = Rc::new(Timer {
            _charge: fiber.owner.charge(TIMER_BYTES + size_of_val(&call[..]))?,
            id: self.last_id.get() + 1,
            place: (Instant::now(), 0).into(),
            period: repeats.then(|| delay.max(Duration::from_millis(1))),
            call,
            origin,
            fiber: fiber.clone(),
            effect: None.into(),
            serves_call,
        });
        if self.last_id.replace(timer.id) == 0 {
            tasks::spawn(self.sleep_and_fire());
        }
        self.by_id.borrow_mut().insert(timer.id, timer.clone());
        self.schedule(&timer, timer.place.get().0 + delay);
        let added = timer.clone();
        timer.effect.set(Some(fiber.add(move || {
            if !added.outlives_fiber() {
                self.remove(&added);
            }
        })));
        Ok(timer)
    }

    fn clear(&self, args: &Args) -> JsResult<()> {
        let timer = args[0].as_f64().and_then(|id| self.by_id.borrow().get(&(id as u64)).cloned());
        timer.iter().filter(|timer| timer.origin.realm.is(&Realm::current())).for_each(|timer| self.remove(timer));
        Ok(())
    }

    fn schedule(&self, timer: &Rc<Timer>, due: Instant) {
        self.last_place.update(|place| place + 1);
        timer.place.set((due, self.last_place.get()));
        let mut queue = self.queue.borrow_mut();
        queue.insert(timer.place.get(), timer.clone());
        if queue.values().next().is_some_and(|first| first.id == timer.id) {
            self.changed.notify_one();
        }
    }

    fn remove(&self, timer: &Timer) {
        self.queue.borrow_mut().remove(&timer.place.get());
        self.by_id.borrow_mut().remove(&timer.id);
        timer.effect.take().map(|effect| timer.fiber.dispose(effect));
    }

    async fn sleep_and_fire(&self) {
        loop {
            let now = Instant::now();
            let next = self.queue.borrow().keys().next().map(|(due, _)| *due);
            match next {
                None => self.changed.notified().await,
                Some(due) if due > now => _ = tasks::before(due, self.changed.notified()).await,
                Some(_) => {
                    tasks::yield_to_io().await;
                    self.fire_due(Instant::now());
                }
            }
        }
    }

    fn fire_due(&self, now: Instant) {
        while now.elapsed() < BURST
            && let Some(timer) = {
                self.queue.borrow_mut().first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
            }
        {
            if let Some(later) = timer.origin.activity.postponed_until() {
                self.schedule(&timer, later);
                continue;
            }
            let wanted = timer.fiber.is_open() || timer.outlives_fiber();
            match timer.period.filter(|_| wanted) {
                Some(period) => self.schedule(&timer, Instant::now() + period),
                None => self.remove(&timer),
            }
            if wanted {
                timer.origin.resume("a timer callback", || timer.call[0].apply(&timer.call[1..]));
            }
        }
    }
}

impl Timer {
    fn outlives_fiber(&self) -> bool {
        self.serves_call && !self.fiber.is_open() && self.origin.activity.is_awaited()
    }
}

/// A missing or negative delay means as soon as possible.
fn delay(milliseconds: &Value) -> JsResult<Duration> {
    Ok(Duration::try_from_secs_f64(milliseconds.coerce_number()?.clamp(0.0, MAX_DELAY_MS) / 1000.0).unwrap_or_default())
}
