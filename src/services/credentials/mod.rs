//! `ctx.credentials`: tokens that the user stores from a terminal, and that never leave the host as they are.

mod file;

use std::{cell::RefCell, collections::HashSet, rc::Rc};

pub use file::{CredentialError, CredentialsFile, MAX_VALUE_BYTES, check_name};

use crate::{
    base::tasks,
    cordis::{Cordis, Fiber, HostService, Queue},
    engine::{Args, HostError, JsResult, Throw, Value},
    firewall::secrets,
    os::following,
};

const DECLARATION: &str = include_str!("credentials.d.ts");

const SOURCE: &str = "file";
const CHANGES: Queue = Queue { what: "changes of credentials", width: 1 };
/// A plugin that makes up names is not followed further than this.
const MAX_MISSES: usize = 1024;

pub struct Credentials {
    file: CredentialsFile,
    /// Each plugin's id with the names that it has been told are not set.
    misses: RefCell<HashSet<(Rc<str>, String)>>,
}

type Method = fn(&'static Credentials, &Rc<Fiber>, &Args) -> JsResult<Value>;

impl HostService for Credentials {
    fn key(&self) -> &'static str {
        "credentials"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn gives_way(&self) -> bool {
        true
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let methods: [(_, Method); 4] =
            [("resolve", Self::resolve), ("describe", Self::describe), ("set", Self::set), ("unset", Self::unset)];
        Ok(methods.into_iter().fold(Value::object(), |object, (name, method)| {
            let fiber = fiber.clone();
            object.async_method(name, move |args| method(self, &fiber, args))
        }))
    }
}

impl Credentials {
    pub fn new(cordis: &'static Cordis) -> Self {
        let file = CredentialsFile::new(&cordis.config.workspace);
        // A value can also reach a plugin in other ways than through this service, as in the output of a child.
        let followed = file.clone();
        secrets::follow(following::INTERVAL, move || Some(followed.read().ok()?.into_values().collect()));
        Self { file, misses: RefCell::default() }
    }

    fn resolve(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let name = read_name(args)?;
        let Some(value) = self.look_up(fiber, &name)? else {
            self.note_miss(fiber, name);
            return Ok(Value::UNDEFINED);
        };
        Ok(Value::object().with("value", value).with("source", SOURCE))
    }

    fn describe(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let is_set = self.look_up(fiber, &read_name(args)?)?.is_some();
        Ok(Value::object()
            .with("configured", is_set)
            .with_some("source", is_set.then_some(SOURCE))
            .with("writable", true))
    }

    fn set(&'static self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        self.change(fiber, read_name(args)?, Some(args.string(1, "the credential's value")?))
    }

    fn unset(&'static self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        self.change(fiber, read_name(args)?, None)
    }

    fn change(&'static self, fiber: &Rc<Fiber>, name: String, value: Option<String>) -> JsResult<Value> {
        let charge = fiber.owner.charge(value.as_ref().map_or(0, String::len))?;
        let ticket = fiber.join(&CHANGES)?;
        let changing = async move {
            let _charge = charge;
            let _turn = ticket.turn().await?;
            match value {
                Some(value) => self.file.set(&name, &value).await?,
                None => _ = self.file.remove(&name).await?,
            }
            secrets::learn(self.file.read()?.into_values().collect());
            // Each change waits for the disk, so a loop of them must let requests in.
            tasks::yield_to_io().await;
            JsResult::Ok(())
        };
        Value::promise(changing, |outcome| outcome)
    }

    fn look_up(&self, fiber: &Fiber, name: &str) -> JsResult<Option<String>> {
        fiber.check_in_use()?;
        let stored = self.file.read()?;
        let value = stored.get(name).cloned();
        secrets::learn(stored.into_values().collect());
        Ok(value)
    }

    fn note_miss(&self, fiber: &Fiber, name: String) {
        let workspace = fiber.cordis.config.workspace.to_string_lossy().replace('\'', r"'\''");
        let text = format!(
            "the credential {name} is not set. The user can set it in a terminal: \
             cordis-host credentials set {name} --workspace '{workspace}'"
        );
        let mut misses = self.misses.borrow_mut();
        if misses.len() < MAX_MISSES && misses.insert((fiber.owner.journal.plugin_id.clone(), name)) {
            fiber.owner.log("warn", &text);
        }
    }
}

fn read_name(args: &Args) -> JsResult<String> {
    let name = args.string(0, "the credential's name")?;
    check_name(&name)?;
    Ok(name)
}

impl From<CredentialError> for Throw {
    fn from(error: CredentialError) -> Self {
        let name = if matches!(error, CredentialError::File { .. }) { "Error" } else { "TypeError" };
        HostError::new(name, error).into()
    }
}
