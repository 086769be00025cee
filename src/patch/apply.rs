//! Makes edits into a patch, all of them or none.

use bstr::ByteSlice;

use super::document::{BOM, Document, is_blank};
use super::draft::Draft;
use super::hunk::{Hunk, Side};
use super::label::{Force, Label};
use super::reply::Body;
use super::unified::{self, Action, FileDiff, Setting};
use super::{Applied, Edit, Refusal, Unnamed, code, elision, refuse};
use crate::limits::PATCH_BYTES;
use crate::record::{Files, Mode};

#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// It may leave code out.
    Reply,
    DiffFile,
}

/// All of `edits`, or none.
pub fn apply(edits: &[Edit], files: &dyn Files, unnamed: Unnamed) -> Result<Applied, Refusal> {
    let mut draft = Draft::new(files);
    let mut previous: Option<String> = None;
    let (mut loose_code, mut loose_diffs) = (Vec::new(), Vec::new());
    for Edit { label, body } in edits {
        let named = |least: Force| {
            let counts =
                |it: &&Label| it.force == Force::Stated || it.force >= least && draft.exists(&it.path);
            label.as_ref().filter(counts).map(|label| label.path.clone())
        };
        match body {
            Body::Replace { search, replace } => {
                let path = named(Force::Mentioned);
                let hunk = Hunk::replacing(search.as_bytes(), replace.as_bytes());
                previous = Some(if is_blank(search.as_bytes()) {
                    let mentioned =
                        label.as_ref().filter(|it| it.force == Force::Mentioned || !it.path.contains(' '));
                    create(&mut draft, path.or(mentioned.map(|it| it.path.clone())), replace, unnamed)?
                } else {
                    let path = path.or(previous).map_or_else(|| home_of(&draft, &hunk, unnamed), Ok)?;
                    change(&mut draft, &path, &[hunk], Source::Reply)?
                });
            }
            Body::Diff(diff) if diff.names_a_file() => {
                previous = Some(file_diff(&mut draft, diff, Source::Reply)?)
            }
            Body::Diff(diff) => match named(Force::Mentioned).or(previous.clone()) {
                Some(path) => previous = Some(change(&mut draft, &path, &diff.hunks, Source::Reply)?),
                None => loose_diffs.push(diff),
            },
            Body::Code { language, text } => {
                let block =
                    code::Block { language: *language, text, hint: label.as_ref().map(|it| &*it.path) };
                match named(Force::IfExists) {
                    Some(path) => code::named(&mut draft, &path, &block, unnamed)?,
                    None => loose_code.push(block),
                }
            }
        }
    }
    // Beside edits that name their files, blocks that do not are illustrations.
    if !draft.is_changed() && !loose_code.is_empty() {
        let mut outcome = code::unnamed(&mut draft, &loose_code, unnamed);
        if outcome.is_err() && !draft.is_changed() && correct(&mut draft, &loose_code, unnamed).is_some() {
            outcome = Ok(());
        }
        if loose_diffs.is_empty() || draft.is_changed() {
            outcome?;
        }
    }
    if !draft.is_changed() {
        for diff in loose_diffs {
            let Some(first) = diff.hunks.first() else { continue };
            let path = home_of(&draft, first, unnamed)?;
            change(&mut draft, &path, &diff.hunks, Source::Reply)?;
        }
    }
    draft.finish()
}

/// A diff file from anywhere.
pub fn from_diff(diff: &[u8], files: &dyn Files) -> Result<Applied, Refusal> {
    if diff.len() > PATCH_BYTES {
        return refuse(format!("The diff is over {} MiB.", PATCH_BYTES >> 20));
    }
    // Without a byte order mark the bytes stay as they are, since they must match the files' own.
    let decoded = match encoding_rs::Encoding::for_bom(diff) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => Some(encoding.decode(diff).0),
        _ => None,
    };
    let diff = decoded.as_deref().map_or(diff.strip_prefix(BOM).unwrap_or(diff), str::as_bytes);
    let diffs = unified::parse(&diff.lines_with_terminator().collect::<Vec<_>>(), Setting::File)?;
    if diffs.is_empty() {
        return refuse(match diff {
            _ if is_blank(diff) => "The diff is empty.",
            [0x1b, ..] => "The diff has colour codes in it. Make it again with `git diff --no-color`.",
            _ => "There is no unified diff in it. Make one with `git diff` or `diff -u`.",
        });
    }
    let mut draft = Draft::new(files);
    for diff in &diffs {
        file_diff(&mut draft, diff, Source::DiffFile)?;
    }
    draft.finish()
}

const NO_PATH: &str =
    "An edit names no file. Put the path, from the root of the repo, on the line before it.";

/// The one likely file that has the lines of `hunk`.
fn home_of(draft: &Draft, hunk: &Hunk, unnamed: Unnamed) -> Result<String, Refusal> {
    let Unnamed::Function { likely } = unnamed else { return refuse(NO_PATH) };
    let holds =
        |path: &&String| draft.read(path).is_ok_and(|file| hunk.occurs_in(&Document::new(&file.bytes)));
    let mut homes = likely.iter().filter(holds);
    match homes.next() {
        Some(path) if homes.all(|other| other == path) => Ok(path.clone()),
        _ => refuse(NO_PATH),
    }
}

/// Reads two blocks as "these lines … should be …", if the second is mostly like the first.
fn correct(draft: &mut Draft, blocks: &[code::Block], unnamed: Unnamed) -> Option<String> {
    let [quoted, corrected] = blocks else { return None };
    if strsim::sorensen_dice(quoted.text, corrected.text) < 0.6 {
        return None;
    }
    let hunk = Hunk::replacing(quoted.text.as_bytes(), corrected.text.as_bytes());
    let path = home_of(draft, &hunk, unnamed).ok()?;
    change(draft, &path, &[hunk], Source::Reply).ok()
}

fn create(draft: &mut Draft, path: Option<String>, text: &str, unnamed: Unnamed) -> Result<String, Refusal> {
    let path = match (path, unnamed) {
        (Some(path), _) => path,
        (None, Unnamed::NewFile(path)) => path.to_owned(),
        (None, _) => return refuse(NO_PATH),
    };
    code::create(draft, &path, text)?;
    Ok(path)
}

/// Returns the path of the file that it changed.
fn change(draft: &mut Draft, path: &str, hunks: &[Hunk], source: Source) -> Result<String, Refusal> {
    let path = draft.find(path)?;
    let file = draft.read(&path)?;
    let bytes = changed(draft, &path, &file.bytes, hunks, source)?;
    draft.write(&path, bytes, file.mode)?;
    Ok(path)
}

fn changed(
    draft: &mut Draft,
    path: &str,
    bytes: &[u8],
    hunks: &[Hunk],
    source: Source,
) -> Result<Vec<u8>, Refusal> {
    draft.count_search(path, bytes.len())?;
    let document = Document::new(bytes);
    let (mut splices, mut drift, mut final_newline) = (Vec::new(), 0, None);
    for (index, hunk) in hunks.iter().filter(|hunk| hunk.changes()).enumerate() {
        document.check_editable(path)?;
        let expected_drift = drift;
        let placed = hunk.place(path, &document, drift)?;
        let old_lines = hunk.side(Side::Old).len();
        if let Some(line) = hunk.start.filter(|_| old_lines > 0) {
            drift = (placed.at + 1).checked_signed_diff(line).unwrap_or(0);
        }
        if index > 0 && (hunk.start.is_none() || drift != expected_drift || placed.remark.is_some()) {
            draft.count_search(path, bytes.len())?;
        }
        if placed.at + old_lines == document.lines.len() {
            final_newline = hunk.final_newline();
        }
        splices.extend(placed.splices);
        draft.remarks.extend(placed.remark);
    }
    if source == Source::Reply {
        elision::check(path, &document, &splices)?;
    }
    document.with(path, splices, final_newline)
}

/// Returns the path that the file has afterwards.
fn file_diff(draft: &mut Draft, diff: &FileDiff, source: Source) -> Result<String, Refusal> {
    let (Some(old), Some(new)) =
        (diff.old.as_ref().or(diff.new.as_ref()), diff.new.as_ref().or(diff.old.as_ref()))
    else {
        return refuse("A hunk has no `---` and `+++` lines above it to name its file.");
    };
    if diff.hunks.is_empty() && diff.action == Action::Change && diff.mode.is_none() {
        return refuse(format!("The diff of {new} has no hunk, so it looks cut off."));
    }
    // `diff -u x.orig x` and `diff -u x /tmp/x` name one file in two ways, and a model may write `a/` twice.
    let names = [new, old]
        .into_iter()
        .flat_map(|name| [Some(&**name), name.strip_prefix("a/"), name.strip_prefix("b/")]);
    let existing = names.flatten().find(|name| draft.checked(name).is_ok_and(|path| draft.exists(&path)));
    let only_adds = !diff.hunks.is_empty() && diff.hunks.iter().all(|hunk| hunk.side(Side::Old).is_empty());
    if diff.action == Action::Create || diff.action == Action::Change && existing.is_none() && only_adds {
        let lines = diff.hunks.iter().flat_map(|hunk| hunk.side(Side::New));
        let whole = Hunk { lines: lines.map(|line| (Side::New, line.to_vec())).collect(), ..Hunk::default() };
        let bytes = changed(draft, new, b"", &[whole], source)?;
        draft.create(new, bytes, diff.mode.unwrap_or(Mode::Regular))?;
        return Ok(new.clone());
    }
    let path = draft.find(existing.filter(|_| diff.action == Action::Change).unwrap_or(old))?;
    let file = draft.read(&path)?;
    let bytes = changed(draft, &path, &file.bytes, &diff.hunks, source)?;
    let mode = diff.mode.unwrap_or(file.mode);
    match diff.action {
        Action::Delete if !diff.hunks.is_empty() && !is_blank(bytes.strip_prefix(BOM).unwrap_or(&bytes)) => {
            return refuse(format!(
                "The diff deletes {path}, but the file has lines that the diff does not show."
            ));
        }
        Action::Delete => draft.delete(&path),
        Action::Rename | Action::Copy => {
            if diff.action == Action::Rename {
                draft.delete(&path);
            }
            draft.create(new, bytes, mode)?;
            return Ok(new.clone());
        }
        Action::Change | Action::Create => draft.write(&path, bytes, mode)?,
    }
    Ok(path)
}
