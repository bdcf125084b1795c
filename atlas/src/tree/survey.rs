//! The freshness check. An unchanged tree costs one `stat` for each file and folder: no folder is
//! listed, and no ignore rule compiled, unless a folder's own stamp has changed.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::stamp::{Stamp, Stamper};
use super::walk::{outer_rule_files, walk};
use super::{folder_of, folders_above};
use crate::{Result, parallel};

const STATS_PER_BATCH: usize = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub path: String,
    pub stamp: Stamp,
    pub bytes: u64,
}

/// What decided which files belong to the tree.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listing {
    pub folders: Vec<Seen>,
    rule_files: Vec<Seen>,
    pub unreadable: Vec<String>,
}

pub struct Survey {
    pub listing: Listing,
    /// Sorted by path.
    pub files: Vec<Seen>,
}

/// The tree as it is now, or `None` if it is still as `listing` and `files` describe it.
pub fn survey<'a>(
    root: &Path,
    listing: &'a Listing,
    files: impl Iterator<Item = &'a Seen>,
) -> Result<Option<Survey>> {
    let stamper = Stamper::new(root)?;
    let before: Vec<&Seen> =
        listing.rule_files.iter().chain(&listing.folders).chain(files).collect();
    let stamps = parallel::map(&before, STATS_PER_BATCH, || (), |_, old| stamper.stamp(&old.path));
    let now: Vec<_> = before.into_iter().zip(stamps).map(|(old, now)| Check { old, now }).collect();
    let (rules, rest) = now.split_at(listing.rule_files.len());
    let (folders, files) = rest.split_at(listing.folders.len());

    if folders.is_empty() || rules.iter().any(Check::changed) {
        return Ok(Some(relist(root, &stamper, listing, &[], &[])));
    }
    if folders.iter().any(Check::changed) {
        let survey = relist(root, &stamper, listing, folders, files);
        // A new ignore file reaches into folders that have not changed themselves.
        let is_known = |new: &Seen| rules.iter().any(|rule| rule.old.path == new.path);
        let same_rules = survey.listing.rule_files.iter().all(is_known);
        return Ok(Some(if same_rules {
            survey
        } else {
            relist(root, &stamper, listing, &[], &[])
        }));
    }
    let changed = files.iter().any(Check::changed);
    Ok(changed.then(|| Survey {
        listing: listing.clone(),
        files: files.iter().map(Check::seen).collect(),
    }))
}

struct Check<'a> {
    old: &'a Seen,
    now: (Stamp, u64),
}

impl Check<'_> {
    fn changed(&self) -> bool {
        !self.old.stamp.vouches_for(self.now.0)
    }

    fn seen(&self) -> Seen {
        Seen { path: self.old.path.clone(), stamp: self.now.0, bytes: self.now.1 }
    }
}

/// Walks to the changed `folders` and into new ones, and keeps what is known of the rest.
fn relist(
    root: &Path,
    stamper: &Stamper,
    old: &Listing,
    folders: &[Check],
    files: &[Check],
) -> Survey {
    let changed = folders.iter().filter(|folder| folder.changed()).map(|f| f.old.path.as_str());
    let on_the_way: HashSet<&str> = changed.flat_map(|f| folders_above(f).chain([f])).collect();
    let known = folders.iter().map(|folder| folder.old.path.as_str());
    let trusted = known.filter(|f| !on_the_way.contains(f) && on_the_way.contains(folder_of(f)));
    let walked = walk(root, trusted.map(str::to_owned).collect());

    let is_kept = |path: &str| folders_above(path).chain([path]).any(|f| walked.kept.contains(f));
    let stamped = |paths: &[String]| {
        parallel::map(
            paths,
            STATS_PER_BATCH,
            || (),
            |_, path| {
                let (stamp, bytes) = stamper.stamp(path);
                Seen { path: path.clone(), stamp, bytes }
            },
        )
    };
    let with_kept = |walked: &[String], known: &[Check]| {
        let kept = known.iter().filter(|check| is_kept(&check.old.path)).map(Check::seen);
        let mut all: Vec<Seen> = kept.chain(stamped(walked)).collect();
        all.sort_by(|a, b| a.path.cmp(&b.path));
        all
    };

    let beside = |folder: &String| {
        [".gitignore", ".ignore"].map(|name| Path::new(folder).join(name).display().to_string())
    };
    let mut rule_files = stamped(&walked.folders.iter().flat_map(beside).collect::<Vec<_>>());
    rule_files.retain(|rules| rules.stamp != Stamp::Absent);
    rule_files.extend(stamped(&outer_rule_files().collect::<Vec<_>>()));
    rule_files.extend(old.rule_files.iter().filter(|rules| is_kept(&rules.path)).cloned());
    let still_unreadable = old.unreadable.iter().filter(|path| is_kept(path));
    Survey {
        listing: Listing {
            folders: with_kept(&walked.folders, folders),
            rule_files,
            unreadable: still_unreadable.chain(&walked.unreadable).cloned().collect(),
        },
        files: with_kept(&walked.files, files),
    }
}
