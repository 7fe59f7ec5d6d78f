//! `cordis-host credentials`: how a token reaches a plugin without passing through a conversation.

use std::{
    io::{self, IsTerminal, Read, Write},
    path::Path,
};

use clap::Subcommand;

use crate::{
    base::{tasks, text},
    services::credentials::{CredentialError, CredentialsFile, MAX_VALUE_BYTES, check_name},
};

#[derive(Subcommand)]
pub enum Action {
    /// Store a credential, whose value is read from stdin
    Set {
        /// As for an environment variable, such as WEATHER_TOKEN
        name: String,
    },
    /// Print the names of the stored credentials
    List,
    /// Delete a credential
    Remove {
        /// As `list` prints it
        name: String,
    },
}

pub fn run(action: &Action, workspace: &Path) -> io::Result<()> {
    let file = CredentialsFile::new(workspace);
    let path = file.path.display();
    match action {
        Action::Set { name } => {
            check_name(name)?;
            let value = read_value(name)?;
            tasks::block_on(file.set(name, &value))??;
            // A host reads only its own workspace's file, so a mistake about the folder should show at once.
            _ = writeln!(io::stderr(), "Stored {name} in {path}");
            Ok(())
        }
        Action::List => super::print(&String::from_iter(file.read()?.into_keys().map(|name| name + "\n"))),
        Action::Remove { name } if tasks::block_on(file.remove(name))?? => Ok(()),
        Action::Remove { name } => Err(io::Error::other(format!("{path} has no credential {name}"))),
    }
}

fn read_value(name: &str) -> io::Result<String> {
    if io::stdin().is_terminal() {
        return rpassword::prompt_password(format!("The value of {name} (it is not shown): "));
    }
    // Twice the bound leaves room for what is taken off below, and still shows a value to be too long.
    let mut bytes = Vec::new();
    io::stdin().take(2 * MAX_VALUE_BYTES as u64 + 8).read_to_end(&mut bytes)?;
    let given = String::from_utf8(bytes).map_err(|_| CredentialError::BadValue)?;
    let given = text::without_bom(&given).replace("\r\n", "\n");
    Ok(given.strip_suffix('\n').unwrap_or(&given).to_owned())
}

impl From<CredentialError> for io::Error {
    fn from(error: CredentialError) -> Self {
        Self::other(error)
    }
}
