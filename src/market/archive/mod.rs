//! A package's ZIP archive: getting it, and unpacking the part that is wanted.

mod index;
mod links;
mod unpack;

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

pub use unpack::Unpacked;
use url::Url;

use super::{
    DOWNLOADS, Market, STAGING, SourceRequest,
    error::{MarketError, Reason},
    source::{Repository, Source, SourceKind},
    time_left, words,
};
use crate::{
    base::{config::HOST_FOLDER, tasks},
    os::{
        files,
        http::{Download, DownloadError},
        staging::Staging,
        workspace,
    },
};

const MAX_ARCHIVE_BYTES: usize = 64 << 20;
const ARCHIVES: &str = "https://codeload.github.com";
const HOSTS: [&str; 3] = ["github.com", "codeload.github.com", "raw.githubusercontent.com"];
const DEFAULT_REFERENCES: [&str; 3] = ["HEAD", "main", "master"];
/// Where the app puts the archives that the user picks.
const IMPORTS: &str = "plugin-imports";

/// Its file is deleted when this is dropped, an imported one too.
pub struct Archive {
    pub source: Source,
    /// Open, so that it can still be read when another token for the same import has been discarded.
    file: Arc<File>,
    path: PathBuf,
    _folder: Option<Staging>,
}

impl Market {
    pub(super) async fn fetch(&self, request: &SourceRequest, deadline: Instant) -> Result<Archive, MarketError> {
        match request.kind()? {
            SourceKind::LocalZip => imported(&self.runner.cordis.config.workspace, &request.location),
            kind => self.download(kind, &Repository::parse(&request.location)?, deadline).await,
        }
    }

    pub(super) async fn unpack(&self, archive: &Archive) -> Result<Unpacked, MarketError> {
        let parent = self.folder.join(STAGING);
        let file = archive.file.clone();
        let subpath = archive.source.subpath.clone();
        tasks::on_thread(move || Unpacked::new(&file, subpath.as_deref(), &parent)).await?
    }

    async fn download(&self, kind: SourceKind, from: &Repository, deadline: Instant) -> Result<Archive, MarketError> {
        let name = &from.name;
        let fail = |why: &dyn ToString| {
            Reason::DownloadFailed.with(format!("the archive of {name} cannot be downloaded: {}", why.to_string()))
        };
        let folder = Staging::new(&self.folder.join(DOWNLOADS))?;
        let path = folder.path().join("archive.zip");
        let file = Arc::new(File::create_new(&path)?);
        let base = self.mirrors.archives.as_ref().map_or(ARCHIVES, |mirror| mirror.as_str().trim_end_matches('/'));
        let references = from.reference.as_deref().map_or(DEFAULT_REFERENCES.into(), |reference| vec![reference]);
        for reference in references {
            let url = Url::parse(&format!("{base}/{name}/zip/{reference}")).map_err(|why| fail(&why))?;
            let download = Download {
                url: &url,
                accept: "application/zip",
                max_bytes: MAX_ARCHIVE_BYTES,
                time: time_left(deadline),
                other_hosts: Some(&HOSTS),
            };
            let mut sink = BufWriter::new(&*file);
            match download.write_to(&mut sink).await {
                Ok(()) => sink.flush()?,
                Err(DownloadError::Status(404)) => continue,
                Err(DownloadError::Io(error)) => return Err(error.into()),
                Err(error) => return Err(fail(&error)),
            }
            tracing::info!(repository = name, reference, "downloaded");
            return Ok(Archive {
                source: from.source(kind, reference),
                file: file.clone(),
                path,
                _folder: Some(folder),
            });
        }
        Err(fail(&DownloadError::Status(404)))
    }
}

fn imported(workspace: &Path, location: &str) -> Result<Archive, MarketError> {
    let refuse = |why: &dyn ToString| {
        Reason::InvalidSource.with(format!("{:?} cannot be imported: {}", words::tidy(location, 200), why.to_string()))
    };
    let imports = workspace::real_path(&workspace.join(HOST_FOLDER).join(IMPORTS))?;
    let path = workspace::real_path(&workspace.join(location)).map_err(|why| refuse(&why))?;
    if !path.starts_with(imports) {
        return Err(refuse(&format!("it does not lie in {HOST_FOLDER}/{IMPORTS}")));
    }
    let file = files::open_regular(&path).map_err(|why| refuse(&why))?;
    if file.metadata()?.len() > MAX_ARCHIVE_BYTES as u64 {
        return Err(refuse(&"it has more than 64 MiB"));
    }
    let source = Source {
        kind: SourceKind::LocalZip,
        location: words::tidy(&path.file_name().unwrap_or_default().to_string_lossy(), 255),
        repository_url: None,
        repository_key: None,
        reference: None,
        subpath: None,
    };
    Ok(Archive { source, file: file.into(), path, _folder: None })
}

impl Drop for Archive {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
