//! Writes several of the user's files, all or none.
//!
//! The intent goes to disk first. A process of its own then carries it out, so that killing rdebate cannot
//! leave it half done; should that process die too, the next rdebate in the repo finishes the job.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

use super::{Blobs, disk, git};
use crate::problem::{Attempt, Problem, Result};
use crate::record::{File, Mode, Patch};

/// Makes this program the writer.
pub const WRITER_ARGUMENT: &str = "--internal-writer";
const FORMAT: u32 = 1;
const PENDING: &str = "pending.json";

/// One write to the working tree. Kept afterwards, it is what undo needs.
#[derive(Serialize, Deserialize)]
pub struct Intent {
    pub format: u32,
    pub debate: String,
    pub candidate: String,
    pub patch: Patch,
    /// Of the files that were there before, since a patch knows only whether one is executable.
    pub permissions: BTreeMap<String, u32>,
    /// The folders that the accept made, deepest first. Undo removes those that it leaves empty.
    pub new_folders: Vec<PathBuf>,
    /// The accept's place in the list; an undo names the accept that it takes back.
    pub number: u32,
    pub is_undo: bool,
}

impl Intent {
    pub fn accept(root: &Path, debate: &str, candidate: &str, patch: Patch, number: u32) -> Self {
        let permissions =
            |path: &String| Some((path.clone(), fs::metadata(root.join(path)).ok()?.mode() & 0o7777));
        let folders = patch.files.keys().flat_map(|path| Path::new(path).ancestors().skip(1));
        let mut new_folders: Vec<_> =
            folders.filter(|folder| !root.join(folder).exists()).map(Into::into).collect();
        new_folders.sort_by(|a: &PathBuf, b| b.cmp(a));
        new_folders.dedup();
        Self {
            format: FORMAT,
            debate: debate.into(),
            candidate: candidate.into(),
            permissions: patch.files.keys().filter_map(permissions).collect(),
            patch,
            new_folders,
            number,
            is_undo: false,
        }
    }

    pub fn load(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(name);
        let reading = || format!("read {}", path.display());
        let stored: serde_json::Value =
            serde_json::from_slice(&fs::read(&path).cannot(reading)?).cannot(reading)?;
        if stored["format"] != FORMAT {
            return Err(
                Problem::new(format!("{} is from a newer rdebate", path.display())).hint("update rdebate")
            );
        }
        let mut intent: Self = serde_json::from_value(stored).cannot(reading)?;
        blobs(folder).fill(&mut intent.patch)?;
        Ok(intent)
    }

    /// `lock` passes to the writer, which keeps other rdebates out even if this one is killed.
    pub fn carry_out(&self, root: &Path, folder: &Path, lock: fs::File) -> Result<()> {
        blobs(folder).save(&self.patch)?;
        let pending = folder.join(PENDING);
        let written = serde_json::to_vec(self).map_err(io::Error::from);
        written
            .and_then(|json| disk::write_whole(&pending, &json))
            .cannot(|| format!("write {}", pending.display()))?;
        let output = Command::new(crate::this_program())
            .args([Path::new(WRITER_ARGUMENT), root, folder])
            .stdin(lock)
            .process_group(0)
            .output()
            .cannot(|| "start the process that writes your files")?;
        match (output.status.code(), serde_json::from_slice(&output.stderr)) {
            (Some(0), _) => Ok(()),
            (_, Ok(problem)) => Err(problem),
            _ => {
                Err(Problem::new(format!("the process that writes your files ended with {}", output.status))
                    .hint("run rdebate again in this repo: it finishes a write that has begun"))
            }
        }
    }
}

pub fn record_name(number: u32) -> String {
    format!("{number}.json")
}

fn blobs(folder: &Path) -> Blobs {
    Blobs(folder.join("blobs"))
}

pub fn writer_main(root: &Path, folder: &Path) -> ExitCode {
    match Intent::load(folder, PENDING).and_then(|intent| write(root, folder, &intent, true)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            _ = serde_json::to_writer(io::stderr(), &problem);
            ExitCode::FAILURE
        }
    }
}

/// Finishes a write that was cut off, or forgets one that had changed nothing. Returns whether it finished one.
pub fn recover(root: &Path, folder: &Path) -> Result<bool> {
    if !folder.join(PENDING).exists() {
        return Ok(false);
    }
    let intent = Intent::load(folder, PENDING)?;
    let begun = intent.patch.files.iter().any(|(path, change)| holds(root, path, &change.after));
    if begun { write(root, folder, &intent, false) } else { abandon(root, folder, &intent) }.map(|()| begun)
}

fn holds(root: &Path, path: &str, expected: &Option<File>) -> bool {
    disk::read(&root.join(path)).is_ok_and(|now| now == *expected)
}

/// A file that is no longer as the intent found it is never written: at first that ends the whole write.
fn write(root: &Path, folder: &Path, intent: &Intent, is_first_try: bool) -> Result<()> {
    let due =
        intent.patch.files.iter().filter(|(path, change)| is_first_try || holds(root, path, &change.before));
    let due: Vec<_> = due.collect();
    let stage = |path: &str, file: &Option<File>| {
        let staged =
            file.iter().try_for_each(|file| stage(&root.join(path), file, intent.permissions.get(path)));
        staged.cannot(|| format!("write {path}"))
    };
    let mut done = Vec::new();
    let outcome = (|| {
        due.iter().try_for_each(|(path, change)| stage(path, &change.after))?;
        if let Some((path, _)) = due.iter().find(|(path, change)| !holds(root, path, &change.before)) {
            return Err(Problem::new(format!("{path} changed a moment ago")));
        }
        for &(path, change) in &due {
            swap_in(&root.join(path), &change.after).cannot(|| format!("write {path}"))?;
            done.push((path, change));
        }
        Ok(())
    })();
    if let Err(problem) = outcome {
        if !is_first_try {
            return Err(
                problem.hint("an earlier write was cut off; mend that, and run rdebate again to finish it")
            );
        }
        for (path, change) in done {
            stage(path, &change.before)?;
            swap_in(&root.join(path), &change.before).cannot(|| format!("put {path} back"))?;
        }
        abandon(root, folder, intent)?;
        return Err(problem.hint("your files are as they were; mend that and try again"));
    }
    let record = folder.join(record_name(intent.number));
    if intent.is_undo {
        _ = fs::remove_file(record);
        return abandon(root, folder, intent);
    }
    fs::rename(folder.join(PENDING), &record).cannot(|| format!("write {}", record.display()))
}

fn abandon(root: &Path, folder: &Path, intent: &Intent) -> Result<()> {
    intent.patch.files.keys().for_each(|path| _ = fs::remove_file(staging_path(&root.join(path))));
    intent.new_folders.iter().for_each(|made| _ = fs::remove_dir(root.join(made)));
    fs::remove_file(folder.join(PENDING)).cannot(|| format!("remove {}", folder.join(PENDING).display()))
}

/// Beside the file, since a rename works only within one file system.
fn staging_path(path: &Path) -> PathBuf {
    let hash = crate::record::sha256(path.as_os_str().as_encoded_bytes());
    path.with_file_name(format!(".rdebate-{}", &hash[..12]))
}

fn stage(path: &Path, file: &File, old_permissions: Option<&u32>) -> io::Result<()> {
    let staged = staging_path(path);
    staged.parent().map_or(Ok(()), fs::create_dir_all)?;
    _ = fs::remove_file(&staged);
    if file.mode == Mode::Symlink {
        return symlink(git::path(&file.bytes), staged);
    }
    let executable = file.mode == Mode::Executable;
    let mut new = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(if executable { 0o777 } else { 0o666 })
        .open(staged)?;
    let current = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file);
    if let Some(current) = &current {
        // Only root may give a file away, and only root needs to.
        _ = fchown(&new, Some(current.uid()), Some(current.gid()));
    }
    if let Some(old) = current.map(|current| current.mode() & 0o7777).or(old_permissions.copied()) {
        let bits = match (old & 0o100 != 0, executable) {
            (false, true) => old | (old & 0o444) >> 2,
            (true, false) => old & !0o111,
            _ => old,
        };
        new.set_permissions(Permissions::from_mode(bits))?;
    }
    new.write_all(&file.bytes)?;
    new.sync_all()
}

fn swap_in(path: &Path, file: &Option<File>) -> io::Result<()> {
    match file {
        Some(_) => fs::rename(staging_path(path), path),
        None => fs::remove_file(path),
    }
}
