//! Links become copies of their targets. They are followed in the archive's index, so none ever reaches the disk.

use std::collections::HashMap;

use super::index::{self, MAX_NAME, Member, Members, Tally, invalid};
use crate::market::{error::MarketError, source};

/// Linux's own limit.
const MAX_LINKS: usize = 40;

/// `members` with files in place of the links. `targets` has each link's text, by its index.
pub fn replace(members: &Members, targets: &HashMap<usize, String>) -> Result<Members, MarketError> {
    let mut copier = Copier { members, targets, files: Members::new(), tally: Tally::default(), open: Vec::new() };
    copier.copy_folder(String::new(), "")?;
    Ok(copier.files)
}

struct Copier<'a> {
    members: &'a Members,
    targets: &'a HashMap<usize, String>,
    files: Members,
    tally: Tally,
    /// The folders that are being copied, one within another.
    open: Vec<String>,
}

impl Copier<'_> {
    fn copy_folder(&mut self, folder: String, to: &str) -> Result<(), MarketError> {
        if self.open.contains(&folder) || self.open.len() > MAX_LINKS {
            return Err(invalid(format!("the link {to:?} leads in a circle")));
        }
        self.open.push(folder.clone());
        for (inside, member) in index::below(self.members, &folder) {
            let copy = join(to, inside);
            if !member.is_link {
                self.copy_file(member, copy)?;
                continue;
            }
            let real = self.follow(join(&folder, inside))?;
            match self.members.get(&real) {
                Some(&file) => self.copy_file(file, copy)?,
                None if index::below(self.members, &real).next().is_some() => self.copy_folder(real, &copy)?,
                None => return Err(invalid(format!("the link {copy:?} leads to nothing"))),
            }
        }
        self.open.pop();
        Ok(())
    }

    fn copy_file(&mut self, file: Member, to: String) -> Result<(), MarketError> {
        self.tally.add(file.size)?;
        if to.encode_utf16().count() > MAX_NAME {
            return Err(invalid("its links make a path too long"));
        }
        self.files.insert(to, file);
        Ok(())
    }

    /// The path that `link` stands for, with no link in it.
    fn follow(&self, link: String) -> Result<String, MarketError> {
        let mut path = link.clone();
        for _ in 0..MAX_LINKS {
            let mut ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
            let first_link =
                ends.find_map(|end| Some((end, self.targets.get(&self.members.get(&path[..end])?.index)?)));
            let Some((end, target)) = first_link else { return Ok(path) };
            let folder = path[..end].rsplit_once('/').map_or("", |(folder, _)| folder);
            path = match source::fold(folder, &format!("{target}{}", &path[end..])) {
                Some(next) if source::is_relative(target) && next.len() <= 4 * MAX_NAME => next,
                _ => return Err(invalid(format!("the link {link:?} leads out of the package"))),
            };
        }
        Err(invalid(format!("the link {link:?} leads in a circle")))
    }
}

fn join(folder: &str, inside: &str) -> String {
    if folder.is_empty() { inside.into() } else { format!("{folder}/{inside}") }
}
