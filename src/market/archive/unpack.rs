//! Writing an archive's files to a scratch folder.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    index::{self, MAX_NAME, Member, Zip, invalid},
    links,
};
use crate::{
    base::tasks,
    market::error::{MarketError, Reason},
    os::staging::Staging,
};

const TREE: &str = "tree";

#[derive(Clone)]
pub struct Unpacked {
    pub staging: Arc<Staging>,
    /// From the top of the tree, sorted.
    pub files: Arc<[String]>,
}

impl Unpacked {
    /// It blocks.
    pub(super) fn new(archive: &File, subpath: Option<&str>, parent: &Path) -> Result<Self, MarketError> {
        let mut zip = index::open(archive)?;
        let members = index::select(&zip, subpath)?;
        let mut targets = HashMap::new();
        for (path, link) in members.iter().filter(|(_, member)| member.is_link) {
            targets.insert(link.index, read_link(&mut zip, path, *link)?);
        }
        let files = links::replace(&members, &targets)?;

        let staging = Staging::new(parent)?;
        let tree = staging.path().join(TREE);
        for (path, member) in &files {
            let target = tree.join(path);
            fs::create_dir_all(target.parent().unwrap_or(&tree))?;
            let mode = if member.is_executable { 0o755 } else { 0o644 };
            let file = File::options().write(true).create_new(true).mode(mode).open(target)?;
            extract(&mut zip, path, *member, &mut BufWriter::with_capacity(64 << 10, file))?;
        }
        Ok(Self { staging: staging.into(), files: files.into_keys().collect() })
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.staging.path().join(TREE).join(inside)
    }

    /// Runs `job` on a thread, so that it holds up no request.
    pub async fn examine<T: Send + 'static>(&self, job: impl FnOnce(&Self) -> T + Send + 'static) -> io::Result<T> {
        let tree = self.clone();
        tasks::on_thread(move || job(&tree)).await
    }

    /// The same as dropping it, which would hold up requests.
    pub async fn remove(self) {
        _ = tasks::on_thread(move || drop(self)).await;
    }
}

fn read_link(zip: &mut Zip, path: &str, link: Member) -> Result<String, MarketError> {
    let unusable = || invalid(format!("the link {path:?} has no usable target"));
    if !(1..=MAX_NAME as u64).contains(&link.size) {
        return Err(unusable());
    }
    let mut target = Vec::new();
    extract(zip, path, link, &mut target)?;
    String::from_utf8(target).map_err(|_| unusable())
}

/// No more is written than the archive has declared.
fn extract(zip: &mut Zip, path: &str, member: Member, sink: &mut impl Write) -> Result<(), MarketError> {
    let broken = |why: &dyn ToString| invalid(format!("{path:?} cannot be unpacked: {}", why.to_string()));
    let false_size = || Reason::ZipLimit.with(format!("{path:?} does not have the size that the archive declares"));
    let contents = zip.by_index(member.index).map_err(|why| broken(&why))?;
    match io::copy(&mut contents.take(member.size + 1), sink) {
        Ok(size) if size == member.size => Ok(sink.flush()?),
        Ok(_) => Err(false_size()),
        // The library tells this from other damage only by its words.
        Err(error) if error.to_string().contains("larger than its declared") => Err(false_size()),
        Err(error) if error.raw_os_error().is_some() => Err(error.into()),
        Err(error) => Err(broken(&error)),
    }
}
