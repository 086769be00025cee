//! Has the user write a patch, an attack or a text in their own editor. It works on copies, never their files.

use std::collections::BTreeMap;
use std::fs;
use std::io::IsTerminal;
use std::path::Path;

use super::app::{App, OwnPatch};
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Candidate, Change, Command, File, Mode, Patch, Record, Role};
use crate::{config, limits, patch};

/// Contents by path.
type Texts = BTreeMap<String, Vec<u8>>;

pub struct Draft {
    purpose: Purpose,
    files: Texts,
}

enum Purpose {
    Patch {
        from: Patch,
        claim: String,
    },
    Attack,
    /// The text field of the open dialog.
    Field,
}

impl Draft {
    pub fn candidate(candidate: &Candidate) -> Self {
        Self::patch(candidate.patch.clone(), format!("{} with your edits", candidate.id))
    }

    /// A file of the working tree, for a human proposer who has no candidate to start from.
    pub fn file(repo: &Path, path: &str) -> Result<Self> {
        let hint = |problem: Problem| problem.hint("give a file's path from the repo's root");
        let whole = repo.join(path).canonicalize().cannot(|| format!("open {path}")).map_err(hint)?;
        let inside = whole
            .strip_prefix(repo)
            .map_err(|_| hint(Problem::new(format!("{path} is outside the repo"))))?;
        let file = Some(File::new(read(&whole).map_err(hint)?, Mode::Regular));
        let files =
            [(inside.to_string_lossy().into_owned(), Change { before: file.clone(), after: file })].into();
        Ok(Self::patch(Patch { files }, "your own patch".into()))
    }

    fn patch(from: Patch, claim: String) -> Self {
        let text = |(path, change): (&String, &Change)| {
            Some((
                path.clone(),
                change.after.as_ref().filter(|file| file.mode != Mode::Symlink)?.bytes.to_vec(),
            ))
        };
        Self { files: from.files.iter().filter_map(text).collect(), purpose: Purpose::Patch { from, claim } }
    }

    pub fn attack(record: &Record) -> Self {
        let path = record.attack_path.clone().unwrap_or_else(|| "attack".into());
        Self { purpose: Purpose::Attack, files: [(path, Vec::new())].into() }
    }

    pub fn field(text: String) -> Self {
        Self { purpose: Purpose::Field, files: [("rdebate.md".into(), text.into_bytes())].into() }
    }

    /// Runs the editor, and returns the files as it left them.
    pub async fn edit(&self) -> Result<Texts> {
        let folder = tempfile::Builder::new()
            .prefix("rdebate-edit-")
            .tempdir()
            .cannot(|| "make a temporary folder")?;
        let place = |path: &String| folder.path().join(path);
        for (path, bytes) in &self.files {
            let written = place(path)
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(place(path), bytes));
            written.cannot(|| format!("write a copy of {path}"))?;
        }
        let editor =
            ["VISUAL", "EDITOR"].into_iter().find_map(config::variable).unwrap_or_else(|| "vi".into());
        // Through the shell, as git does it, so that the variable may hold arguments.
        let mut command = tokio::process::Command::new("sh");
        command.args(["-c", &format!("{editor} \"$@\""), &editor]).args(self.files.keys().map(place));
        // Standard input may have been the complaint's pipe.
        if !std::io::stdin().is_terminal() {
            command.stdin(fs::File::open("/dev/tty").cannot(|| "open the terminal")?);
        }
        let status = command.kill_on_drop(true).status().await.cannot(|| format!("start {editor}"))?;
        if !status.success() {
            return Err(Problem::new(format!(
                "Your editor, `{editor}`, ended with {status}, so nothing was taken from it"
            ))
            .hint("set VISUAL or EDITOR to an editor that waits until you close the file"));
        }
        self.files.keys().map(|path| Ok((path.clone(), read(&place(path))?))).collect()
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let reading = || format!("read {}", path.display());
    let found = fs::metadata(path).cannot(reading)?;
    if !found.is_file() || found.len() > limits::EDITED_FILE_BYTES as u64 {
        return Err(Problem::new(format!(
            "{} is not a file of at most {} MiB",
            path.display(),
            limits::EDITED_FILE_BYTES >> 20
        )));
    }
    fs::read(path).cannot(reading)
}

impl App {
    /// While a human seat waits in the matching role, the edit is that seat's move.
    pub fn on_edited(&mut self, draft: Draft, edited: Texts) {
        if edited == draft.files {
            return self.tell("You changed nothing, so nothing was sent.");
        }
        let awaited = |role| {
            self.timeline.now.awaited().find(|turn| turn.key.role == role).map(|turn| turn.key.clone())
        };
        let text = || edited.values().map(|bytes| encoding_rs::UTF_8.decode(bytes).0).collect::<String>();
        match draft.purpose {
            Purpose::Field => {
                self.dialog.iter_mut().for_each(|dialog| dialog.form.replace_text(text().trim_end()))
            }
            Purpose::Attack => self.send(match awaited(Role::Skeptic) {
                Some(turn) => Command::Reply { turn, text: fenced("", &text()) },
                None => Command::Attack { source: text() },
            }),
            Purpose::Patch { from: mut patch, claim } => {
                for (path, bytes) in edited {
                    let after = patch.files.get_mut(&path).and_then(|change| change.after.as_mut());
                    after.into_iter().for_each(|file| *file = File::new(&*bytes, file.mode));
                }
                patch.files.retain(|_, change| change.before != change.after);
                if let Some(turn) = awaited(Role::Proposer) {
                    let text = fenced("diff", &String::from_utf8_lossy(&patch::git_diff(&patch)));
                    return self.send(Command::Reply { turn, text });
                }
                self.own_patch = Some(OwnPatch { id: None, accept: None });
                self.send(Command::Propose { patch, claim: Some(claim) });
            }
        }
    }
}

fn fenced(language: &str, code: &str) -> String {
    let fence = "`".repeat(code.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", code.trim_end_matches('\n'))
}
