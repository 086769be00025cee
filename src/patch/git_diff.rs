//! Writes a patch as git would.

use std::ops::Range;

use bstr::ByteSlice;
use similar::DiffTag;

use super::document::differences;
use crate::record::{File, Mode, Patch, Size};

const CONTEXT_LINES: usize = 3;

/// Exact bytes that `git apply` takes.
pub fn git_diff(patch: &Patch) -> Vec<u8> {
    let mut diff = Vec::new();
    for (path, change) in &patch.files {
        let is_link = |file: &File| file.mode == Mode::Symlink;
        match (change.before.as_ref(), change.after.as_ref()) {
            (before, after) if before == after => {}
            (Some(before), Some(after)) if is_link(before) != is_link(after) => {
                write_file(&mut diff, path, Some(before), None);
                write_file(&mut diff, path, None, Some(after));
            }
            (before, after) => write_file(&mut diff, path, before, after),
        }
    }
    diff
}

pub fn size(patch: &Patch) -> Size {
    let mut size = Size::default();
    for change in patch.files.values() {
        let ops = differences(&lines(change.before.as_ref()), &lines(change.after.as_ref()));
        for op in ops.iter().filter(|op| op.tag() != DiffTag::Equal) {
            size.removed += op.old_range().len();
            size.added += op.new_range().len();
        }
    }
    size
}

fn lines(file: Option<&File>) -> Vec<&[u8]> {
    file.iter().flat_map(|file| file.bytes.lines_with_terminator()).collect()
}

fn write_file(diff: &mut Vec<u8>, path: &str, before: Option<&File>, after: Option<&File>) {
    let (old_name, new_name) = (quote(&format!("a/{path}")), quote(&format!("b/{path}")));
    let mut header = format!("diff --git {old_name} {new_name}\n");
    header += &match (before.map(mode), after.map(mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let (old, new) = (lines(before), lines(after));
    if old != new {
        // The tab tells `patch` where a name with spaces ends.
        let end = if path.contains(' ') { "\t" } else { "" };
        let name = |file: Option<&File>, name| file.map_or("/dev/null".into(), |_| format!("{name}{end}"));
        header += &format!("--- {}\n+++ {}\n", name(before, old_name), name(after, new_name));
    }
    diff.extend(header.bytes());
    for group in similar::group_diff_ops(differences(&old, &new), CONTEXT_LINES) {
        let (Some(first), Some(last)) = (group.first(), group.last()) else { continue };
        let old_span = span(first.old_range().start..last.old_range().end);
        let new_span = span(first.new_range().start..last.new_range().end);
        diff.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());
        for op in &group {
            if op.tag() == DiffTag::Equal {
                write_lines(diff, b' ', &old[op.old_range()]);
            } else {
                write_lines(diff, b'-', &old[op.old_range()]);
                write_lines(diff, b'+', &new[op.new_range()]);
            }
        }
    }
}

fn write_lines(diff: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for line in lines {
        diff.push(sign);
        diff.extend(*line);
        if !line.ends_with(b"\n") {
            diff.extend(b"\n\\ No newline at end of file\n");
        }
    }
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn mode(file: &File) -> &'static str {
    match file.mode {
        Mode::Regular => "100644",
        Mode::Executable => "100755",
        Mode::Symlink => "120000",
    }
}

fn quote(name: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        _ => c.to_string(),
    };
    let escaped: String = name.chars().map(escape).collect();
    if escaped == name && !name.ends_with(' ') { escaped } else { format!("\"{escaped}\"") }
}
