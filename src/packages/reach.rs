//! Which files a run may import. Every path here is a real one, with its links followed.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::npm;
use crate::{
    base::config::{Config, HOST_FOLDER},
    os::workspace::{self, Boundary},
};

pub enum Reach {
    /// That of a plugin which the agent or the user wrote. One that was sent as text has no folder.
    Plugin { folder: Option<PathBuf>, workspace: PathBuf, boundary: Boundary, libraries: PathBuf },
    /// An installed package has its own tree and nothing else.
    Tree(PathBuf),
}

impl Reach {
    pub fn of_plugin(config: &Config, file: Option<&Path>) -> io::Result<Self> {
        Ok(Self::Plugin {
            folder: file.and_then(Path::parent).map(PathBuf::from),
            workspace: workspace::real_path(&config.workspace)?,
            boundary: Boundary::of(&config.workspace)?,
            libraries: workspace::real_path(&npm::libraries_folder(config))?,
        })
    }

    /// Where an import is looked for when its importer is no file.
    pub fn home(&self) -> &Path {
        match self {
            Self::Plugin { folder, workspace, .. } => folder.as_ref().unwrap_or(workspace),
            Self::Tree(root) => root,
        }
    }

    /// The folders in which a `package.json` counts. One further out is somebody else's.
    pub fn territory(&self) -> Vec<PathBuf> {
        match self {
            Self::Plugin { workspace, libraries, .. } => vec![self.home().into(), workspace.clone(), libraries.clone()],
            Self::Tree(root) => vec![root.clone()],
        }
    }

    /// Why code in the folder `from` may not import `file`, if it may not.
    pub fn refusal(&self, from: &Path, file: &Path) -> Option<&'static str> {
        let Self::Plugin { folder, workspace, boundary, libraries } = self else {
            return (!file.starts_with(self.home())).then_some("it lies outside the package");
        };
        if let Some(library) = from.strip_prefix(libraries).ok().and_then(|inside| inside.iter().next()) {
            return (!file.starts_with(libraries.join(library))).then_some("it lies outside the library");
        }
        // The operator may keep the standing plugins in a folder of their own within the host's.
        let is_own = folder.as_ref().is_some_and(|folder| {
            let may_be_hosts = boundary.is_hosts(folder) && !folder.ends_with(HOST_FOLDER);
            file.starts_with(folder) && (may_be_hosts || !boundary.is_hosts(file))
        });
        let mut around = self.home().ancestors().take_while(|folder| folder.starts_with(workspace));
        let is_library = !boundary.is_hosts(file) && around.any(|folder| file.starts_with(folder.join("node_modules")));
        if is_own || is_library {
            None
        } else if folder.is_some() {
            Some("a plugin may import from its own folder and below, and from node_modules up to the workspace")
        } else {
            Some(
                "a source that is sent as text has only the workspace's node_modules; put it in a file and use hostFile",
            )
        }
    }
}
