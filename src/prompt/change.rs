//! The change under review as a prompt shows it. Its source is never cut: all else gives way, and source that is
//! still too long is shared out among turns.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::patch;
use crate::record::{Change, Patch};
use crate::secrets::is_secret_file;
use crate::tamper::Guard;
use crate::text::{self, pattern};

/// No person writes a line as long as this.
const GENERATED_LINE_BYTES: usize = 2000;
/// A file says this near its top that a program has made it.
const HEADER_BYTES: usize = 500;
const CONTINUED: &str = "@@ the hunk goes on @@";

/// What a file is to a reviewer, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FileRole {
    Source,
    Test,
    Changelog,
    Document,
    Generated,
}

struct FileText {
    path: String,
    role: FileRole,
    diff: String,
}

pub struct ChangeText {
    files: Vec<FileText>,
    /// The lines that it adds to changelogs.
    pub(super) changelog: String,
}

/// As much of the source's diff as one turn takes.
#[derive(Default)]
pub(super) struct SourceShare<'a> {
    pub diff: String,
    pub paths: Vec<&'a str>,
}

/// A diff without the files of secrets, and without the lines that only git needs.
pub fn plain_diff(patch: &Patch) -> String {
    let mut shown = patch.clone();
    shown.files.retain(|path, _| !is_secret_file(path));
    let diff = patch::git_diff(&shown);
    let is_telling = |line: &&str| {
        !["diff --git ", "index ", "new file mode "].iter().any(|header| line.starts_with(header))
    };
    text::decode(&diff).lines().filter(is_telling).collect::<Vec<_>>().join("\n")
}

fn role(path: &str, change: &Change, guard: &Guard) -> FileRole {
    static CHANGELOG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)(^|/)(change_?log|changes|history|news|release[-_]?notes|\.changeset)(\.(md|rst|txt|adoc))?$|(^|/)(changelog\.d|\.changeset|newsfragments)/",
        )
    });
    static DOCUMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\.(md|rst|adoc)$|(^|/)(readme|licen[cs]e|authors)(\.txt)?$"));
    static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[.-]lock(\.json|\.yaml)?$|(^|/)go\.sum$|\.min\.(js|css)$|\.(map|svg)$|(^|/)(dist|vendor|node_modules)/",
        )
    });
    let bytes = change.after.as_ref().or(change.before.as_ref()).map_or(&[][..], |file| &file.bytes);
    let top = &bytes[..bytes.len().min(HEADER_BYTES)];
    let is_made = ["@generated", "DO NOT EDIT", "\0"].iter().any(|sign| top.contains_str(sign));
    let is_minified = bytes.len() / bytes.lines().count().max(1) > GENERATED_LINE_BYTES;
    if is_made || is_minified || GENERATED.is_match(path) {
        FileRole::Generated
    } else if guard.guards(path) {
        FileRole::Test
    } else if CHANGELOG.is_match(path) {
        FileRole::Changelog
    } else if DOCUMENT.is_match(path) {
        FileRole::Document
    } else {
        FileRole::Source
    }
}

impl ChangeText {
    pub fn of(change: &Patch, guard: &Guard) -> Self {
        let mut files = Vec::new();
        let mut changelog = String::new();
        for (path, change) in &change.files {
            let role = role(path, change, guard);
            if role == FileRole::Changelog {
                changelog.extend(patch::runs(change).iter().map(|run| text::decode(run.new)));
            }
            let diff = plain_diff(&Patch { files: [(path.clone(), change.clone())].into() });
            files.push(FileText { path: path.clone(), role, diff });
        }
        files.sort_by_key(|file| file.role);
        Self { files, changelog }
    }

    pub fn of_file(&self, path: &str) -> Option<&str> {
        self.files.iter().find(|file| file.path == path).map(|file| &*file.diff)
    }

    /// How many turns it takes to see all of the source, at `bytes` a turn.
    pub fn count_shares(&self, bytes: usize) -> usize {
        self.shares(bytes).len()
    }

    /// A share ends between two hunks, unless one hunk alone is too long. There is always one share.
    pub(super) fn shares(&self, bytes: usize) -> Vec<SourceShare<'_>> {
        let mut shares = Vec::new();
        let mut share = SourceShare::default();
        for file in self.files.iter().filter(|file| file.role == FileRole::Source) {
            let lines: Vec<_> = file.diff.lines().collect();
            let (header, body) =
                lines.split_at(lines.iter().take_while(|line| !line.starts_with("@@ ")).count());
            let header = header.join("\n") + "\n";
            for piece in pieces(body, bytes.saturating_sub(header.len())) {
                if !share.diff.is_empty() && share.diff.len() + header.len() + piece.len() > bytes {
                    shares.push(std::mem::take(&mut share));
                }
                if share.paths.last() != Some(&&*file.path) {
                    share.paths.push(&file.path);
                    share.diff += &header;
                }
                share.diff += &piece;
            }
        }
        shares.push(share);
        shares
    }

    /// The diffs of the other files that fit in `room`, each whole, and the paths of the rest.
    pub(super) fn others(&self, mut room: usize) -> (String, Vec<&str>) {
        let mut shown = String::new();
        let mut left_out = Vec::new();
        for file in self.files.iter().filter(|file| file.role != FileRole::Source) {
            match room.checked_sub(file.diff.len()).filter(|_| file.role != FileRole::Generated) {
                Some(left) => {
                    room = left;
                    shown += &format!("{}\n", file.diff);
                }
                None => left_out.push(&*file.path),
            }
        }
        (shown, left_out)
    }
}

/// The hunks among `lines`, with each that is longer than `bytes` in several pieces. There is always one piece.
fn pieces(lines: &[&str], bytes: usize) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    for line in lines {
        let starts_hunk = line.starts_with("@@ ");
        if !piece.is_empty() && (starts_hunk || piece.len() + line.len() >= bytes) {
            pieces.push(std::mem::take(&mut piece));
            if !starts_hunk {
                piece = format!("{CONTINUED}\n");
            }
        }
        piece += &format!("{line}\n");
    }
    pieces.push(piece);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{File, Mode, TestFiles};

    fn numbered(name: &str, count: usize) -> String {
        (0..count).map(|number| format!("{name} = {number}\n")).collect()
    }

    fn text_of(files: &[(&str, String)]) -> ChangeText {
        let added = |(path, text): &(&str, String)| {
            (
                path.to_string(),
                Change { before: None, after: Some(File::new(text.as_bytes(), Mode::Regular)) },
            )
        };
        let guard = Guard::new("pytest", "", &TestFiles::new(files));
        ChangeText::of(&Patch { files: files.iter().map(added).collect() }, &guard)
    }

    #[test]
    fn every_line_of_source_is_in_exactly_one_share_under_its_files_name() {
        let text =
            text_of(&[("a.py", numbered("a", 300)), ("b.py", numbered("b", 7)), ("c.py", numbered("c", 90))]);
        for bytes in [200, 1000, 100_000] {
            let shares = text.shares(bytes);
            let mut added = String::new();
            for share in &shares {
                assert!(
                    share.diff.len() <= bytes && share.diff.starts_with("--- /dev/null\n+++ b/"),
                    "{}",
                    share.diff
                );
                let lines = share.diff.lines().filter(|line| !line.starts_with("+++"));
                added.extend(lines.filter_map(|line| Some(format!("{}\n", line.strip_prefix('+')?))));
            }
            assert_eq!(added, numbered("a", 300) + &numbered("b", 7) + &numbered("c", 90));
            assert_eq!(shares.len() == 1, bytes == 100_000);
        }
    }

    #[test]
    fn tests_changelogs_and_generated_files_give_way() {
        let text = text_of(&[
            ("CHANGES.rst", numbered("note", 40)),
            ("api.py", "# @generated\nx = 1\n".into()),
            ("history.py", "y = 1\n".into()),
            ("package-lock.json", "{}\n".into()),
            ("tests/test_it.py", numbered("check", 40)),
        ]);
        assert_eq!(
            text.shares(1000).iter().map(|share| share.paths.clone()).collect::<Vec<_>>(),
            [["history.py"]]
        );
        assert_eq!(text.others(600).1, ["CHANGES.rst", "api.py", "package-lock.json"]);
        assert_eq!(text.others(100_000).1, ["api.py", "package-lock.json"]);
        assert_eq!(text.changelog, numbered("note", 40));
    }
}
