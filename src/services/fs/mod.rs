//! `ctx.fs`: the files of the workspace, by grant.

mod error;
mod job;
mod place;
mod version;
mod write;

use std::{
    path::{Path, PathBuf},
    rc::Rc,
};

use error::failure;
use job::Job;
use place::{Place, Target};
use tokio::sync::Mutex;
use url::Url;
use write::{Change, Guard, Written};

use super::{bytes, policy::DEFAULT_MODE};
use crate::{
    base::text,
    cordis::{Cordis, Fiber, HostService, Queue},
    engine::{Args, Glue, JsResult, Throw, Value},
    os::workspace,
};

const DECLARATION: &str = include_str!("fs.d.ts");

const PIECES: Glue = Glue { name: "pieces.js", source: include_str!("pieces.js") };
/// One at a time, so that runs take turns at [`Files::changing`].
const CHANGES: Queue = Queue { what: "changes of files", width: 1 };
const MAX_PATH_BYTES: usize = 4096;

pub struct Files {
    workspace: &'static Path,
    /// Changes run one at a time, so that of two that are guarded by one version, one fails.
    changing: Mutex<()>,
}

type Method = fn(&'static Files, &Rc<Fiber>, &Args) -> JsResult<Value>;

impl HostService for Files {
    fn key(&self) -> &'static str {
        "fs"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let real = |given: &Value| read_target(given).map(|target| PathBuf::from(target.target_key));
        let object = Value::object()
            .with("sandboxMode", DEFAULT_MODE)
            .method("processPath", |args| Ok(read_target(&args[0])?.target_key))
            .method("contains", move |args| Ok(real(&args[1])?.starts_with(real(&args[0])?)))
            .method("fileUrl", move |args| {
                Url::from_file_path(real(&args[0])?).map(String::from).map_err(|()| not_a_target())
            });
        let methods: [(_, Method); 9] = [
            ("resolve", Self::resolve),
            ("stat", Self::stat),
            ("lstat", Self::lstat),
            ("readText", Self::read_text),
            ("streamText", Self::stream_text),
            ("readBytes", Self::read_bytes),
            ("listDir", Self::list_dir),
            ("writeText", Self::write_text),
            ("editText", Self::edit_text),
        ];
        Ok(methods.into_iter().fold(object, |object, (name, method)| {
            let fiber = fiber.clone();
            object.async_method(name, move |args| method(self, &fiber, args))
        }))
    }
}

impl Files {
    pub fn new(cordis: &'static Cordis) -> Self {
        Self { workspace: &cordis.config.workspace, changing: Mutex::new(()) }
    }

    fn resolve(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let path = self.read_path(args)?;
        look(Job::new(fiber, Target::new(&path, &path), &args[1].get("signal")?)?, Place::target)
    }

    fn stat(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        look(Job::new(fiber, read_target(&args[0])?, &args[1])?, Place::stat)
    }

    fn lstat(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let path = self.read_path(args)?;
        let is_root = path == self.workspace || workspace::real_path(self.workspace).is_ok_and(|root| root == path);
        let (folder, name) = path.parent().zip(path.file_name()).filter(|_| !is_root).unwrap_or((&path, ".".as_ref()));
        let name = PathBuf::from(name);
        look(Job::new(fiber, Target::new(folder, &path), &args[2])?, move |folder| folder.lstat(&name))
    }

    fn list_dir(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        look(Job::new(fiber, read_target(&args[0])?, &args[1])?, Place::list)
    }

    fn read_text(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let job = Job::new(fiber, read_target(&args[0])?, &args[1])?;
        Value::promise(async move { job.read(usize::MAX, Place::read_text).await }, |text| {
            Ok(Value::from(text::without_bom(&text?)))
        })
    }

    fn read_bytes(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let job = Job::new(fiber, read_target(&args[0])?, &args[1])?;
        let limit = args[2].as_f64().map_or(usize::MAX, |limit| limit as usize);
        Value::promise(async move { job.read(limit, Place::read).await }, |read| bytes::to_value(&read?))
    }

    fn stream_text(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let fiber = fiber.clone();
        let target = read_target(&args[0])?;
        let inode = std::sync::Arc::default();
        let read = Value::function_holding("read", vec![args[1].clone()], move |args| {
            let offset = args[0].coerce_number()? as u64;
            let inode = std::sync::Arc::clone(&inode);
            look(Job::new(&fiber, target.clone(), &args.held[0])?, move |place| place.read_piece(offset, &inode))
        });
        PIECES.load(|| Value::UNDEFINED)?.apply(&[read])
    }

    fn write_text(&'static self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let guard = match args[2].get("kind")?.as_string().as_deref() {
            _ if args[2].is_nullish() => Guard::None,
            Some("createIfAbsent") => Guard::Absent,
            Some("replaceIfVersion") => Guard::Version(args[2].get("version")?.coerce_string()?),
            _ => return Err(Throw::type_error("the guard's kind must be createIfAbsent or replaceIfVersion")),
        };
        let content = args.string(1, "the content")?;
        self.change(fiber, args, content.len(), Change::Write(content), guard)
    }

    fn edit_text(&'static self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let text =
            |key| args[1].get(key)?.as_string().ok_or_else(|| Throw::type_error(format!("{key} must be a string")));
        let old = text("oldString")?;
        let new = text("newString")?;
        let everywhere = args[1].get("replaceAll")?.is_truthy();
        let guard = args[2].get("version")?.as_string().map_or(Guard::None, Guard::Version);
        self.change(fiber, args, old.len() + new.len(), Change::Edit { old, new, everywhere }, guard)
    }

    fn change(
        &'static self,
        fiber: &Rc<Fiber>,
        args: &Args,
        bytes: usize,
        change: Change,
        guard: Guard,
    ) -> JsResult<Value> {
        let target = read_target(&args[0])?;
        if args[4].get("mode")?.as_string().is_some_and(|mode| mode == "read-only") {
            return Err(failure("FS_SANDBOX_DENIED", target.shown(), "the policy is read-only").into());
        }
        let job = Job::new(fiber, target, &args[3])?;
        let charge = fiber.owner.charge(bytes)?;
        let is_write = matches!(change, Change::Write(_));
        let ticket = fiber.join(&CHANGES)?;
        let changing = async move {
            let _turn = ticket.turn().await?;
            let _held = (self.changing.lock().await, charge);
            job.change(change, guard).await
        };
        Value::promise(changing, move |written| {
            let Written { existed, version, before, after } = written?;
            let result = Value::object();
            if is_write {
                result.define("operation", if existed { "update" } else { "create" });
            }
            Ok(result
                .with("version", version)
                .with("before", before.map_or(Value::NULL, Value::from))
                .with("after", after))
        })
    }

    /// The arguments `(path, {cwd})` as an absolute path.
    fn read_path(&self, args: &Args) -> JsResult<PathBuf> {
        let path = args.string(0, "the path")?;
        let cwd = args[1].get("cwd")?.as_string().unwrap_or_default();
        if path.trim().is_empty() || path.contains('\0') || path.len() + cwd.len() > MAX_PATH_BYTES {
            return Err(failure(
                "FS_NOT_FOUND",
                format!("{:?}", text::cut(&path, 80)).as_ref(),
                "no file can have this path",
            )
            .into());
        }
        Ok(workspace::absolute(&self.workspace.join(cwd), path.as_ref()))
    }
}

/// A promise of what `work` finds. `None` becomes `undefined`.
fn look<T: serde::Serialize + Send + 'static>(
    job: Job,
    work: impl FnOnce(&Place) -> error::FsResult<T> + Send + 'static,
) -> JsResult<Value> {
    Value::promise(async move { job.look(work).await }, |found| {
        let found = Value::from_serde(&found?);
        Ok(if found.is_nullish() { Value::UNDEFINED } else { found })
    })
}

fn read_target(given: &Value) -> JsResult<Target> {
    let path = |key| {
        JsResult::Ok(given.get(key)?.as_string().filter(|path| path.len() <= MAX_PATH_BYTES && !path.contains('\0')))
    };
    let target_key = path("targetKey")?.ok_or_else(not_a_target)?;
    Ok(Target { display_path: path("displayPath")?.unwrap_or_else(|| target_key.clone()), target_key })
}

fn not_a_target() -> Throw {
    Throw::type_error("fs takes a target here and not a path: pass `await fs.resolve(path)`")
}
