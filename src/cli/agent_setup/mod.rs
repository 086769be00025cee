//! `rdebate init --agent`: puts the MCP server and the stop hook in an agent's settings, or takes them out.

mod entries;
mod settings_text;

use std::fs;
use std::io::{self, ErrorKind, IsTerminal};
use std::path::PathBuf;

pub use entries::CallingAgent;
use entries::SettingsEntry;

use super::console::say;
use super::workplace::here;
use crate::problem::{Attempt, Problem, Result};
use crate::repo::write_whole;
use crate::text::plain;

/// One file, before and after all the entries that are its own.
struct SettingsEdit {
    path: PathBuf,
    before: String,
    after: String,
}

pub fn set_up(agent: CallingAgent, for_repo: bool, undo: bool) -> Result<u8> {
    let root = for_repo.then(here).transpose()?.map(|place| place.history.repo.root);
    let edits = plan(&agent.entries(root.as_deref())?, undo)?;
    if edits.is_empty() {
        say(format_args!(
            "{agent} {}, so nothing was written.",
            if undo { "is not set up" } else { "is set up already" }
        ));
        return Ok(0);
    }
    if !undo && !is_confirmed()? {
        say("Nothing was written.");
        return Ok(1);
    }
    edits.iter().try_for_each(SettingsEdit::write)?;
    if undo {
        say(format_args!("{agent} no longer calls rdebate."));
    } else {
        let place = if for_repo { " --repo" } else { "" };
        say(format_args!("Done. {}", agent.next_step()));
        say(format_args!("To take it back: rdebate init --agent {}{place} --undo", agent.program()));
    }
    Ok(0)
}

/// Shows each entry that is to change. The rest of a file may hold keys, so no diff is shown.
fn plan(entries: &[SettingsEntry], undo: bool) -> Result<Vec<SettingsEdit>> {
    let mut edits: Vec<SettingsEdit> = Vec::new();
    for entry in entries {
        let name = plain(&entry.file.display().to_string());
        let mut edit = match edits.pop_if(|edit| edit.path == entry.file) {
            Some(edit) => edit,
            None => SettingsEdit::of(entry.file.clone())?,
        };
        let change = if undo { settings_text::without } else { settings_text::with };
        let after = change(&edit.after, entry).map_err(|cause| {
            Problem::new(format!("cannot edit {name}: {}", plain(&cause)))
                .hint("mend it; nothing was written")
        })?;
        if after != edit.after {
            let what = if undo { "remove".into() } else { format!("add {}", entry.value) };
            say(format_args!("{name}\n  {}: {}", entry.keys.join("."), plain(&what)));
        }
        edit.after = after;
        edits.push(edit);
    }
    edits.retain(|edit| edit.after != edit.before);
    Ok(edits)
}

fn is_confirmed() -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(true);
    }
    say("Write this, and keep all else in those files? [Y/n]");
    let mut answer = String::new();
    let count = io::stdin().read_line(&mut answer).cannot(|| "read your answer")?;
    Ok(count > 0 && ["", "y", "yes"].contains(&&*answer.trim().to_lowercase()))
}

impl SettingsEdit {
    fn of(path: PathBuf) -> Result<Self> {
        let before = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read
                .cannot(|| format!("read {}", path.display()))
                .map_err(|problem| problem.hint("make it readable, and save it as UTF-8"))?,
        };
        Ok(Self { path, after: before.clone(), before })
    }

    /// A link stays a link, and a file keeps its permissions.
    fn write(&self) -> Result<()> {
        // A running agent writes to its settings, and may have done so while the user was reading.
        if Self::of(self.path.clone())?.before != self.before {
            return Err(
                Problem::new(format!("{} has just changed", self.path.display())).hint("run this again")
            );
        }
        let real = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let permissions = fs::metadata(&real).map(|file| file.permissions()).ok();
        let written = if settings_text::is_blank(&self.after) && !self.path.is_symlink() {
            fs::remove_file(&real).map(|()| _ = self.path.parent().map(fs::remove_dir))
        } else {
            write_whole(&real, self.after.as_bytes()).and_then(|()| {
                permissions.map_or(Ok(()), |permissions| fs::set_permissions(&real, permissions))
            })
        };
        written.cannot(|| format!("write {}", self.path.display()))
    }
}
