//! The keys of a manifest that belong to the test runner.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde::Serialize;
use serde_json::Value;
use similar::{Algorithm, DiffTag};
use toml_edit::{DocumentMut, Item};

use crate::runner::paths::file_name;
use crate::runner::{ManifestKeys, RUNNERS};
use crate::text::{self, byte_pattern};

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// The keys of test tools that rdebate does not drive.
fn keys_of_other_tools(manifest: &str) -> Option<ManifestKeys> {
    Some(match manifest {
        "package.json" => ManifestKeys::PackageJson("ava tap jasmine"),
        "setup.cfg" => {
            ManifestKeys::Text(r"(?m)^\[(?:tox:tox|testenv|nosetests)[^\n]*\n?(?:[^\[\n][^\n]*\n?|\n)*")
        }
        "meson.build" => ManifestKeys::Text(r"(?m)^[ \t]*test\s*\("),
        _ => return None,
    })
}

/// What each test tool keeps in the file. For one file, all are of the same variant.
fn test_keys(path: &str) -> Vec<ManifestKeys> {
    let name = file_name(path);
    RUNNERS.iter().filter_map(|runner| runner.keys_in(name)).chain(keys_of_other_tools(name)).collect()
}

pub fn is_manifest(path: &str) -> bool {
    !test_keys(path).is_empty()
}

/// `new` with the runner's keys of `old`, or `None` if it has those already.
///
/// `scripts` are the scripts of package.json that the test command runs.
pub fn with_settings_of(path: &str, new: &[u8], old: &[u8], scripts: &BTreeSet<String>) -> Option<Vec<u8>> {
    let [new_text, old_text] = [new, old].map(text::decode);
    let keys = test_keys(path);
    let mut lists = Vec::new();
    for &(ManifestKeys::Toml(list) | ManifestKeys::PackageJson(list) | ManifestKeys::Text(list)) in &keys {
        lists.push(list);
    }
    let restored = match keys.first()? {
        ManifestKeys::Text(_) => return restore_text(&format!("(?:{})", lists.join(")|(?:")), new, old),
        ManifestKeys::Toml(_) => restore_toml(&lists.join(" "), &new_text, &old_text),
        ManifestKeys::PackageJson(_) => restore_package(&lists.join(" "), scripts, &new_text, &old_text),
    };
    match restored {
        Restored::Needless => None,
        Restored::Wholly => Some(old.to_vec()),
        Restored::To(text) => {
            let end = if new_text.contains("\r\n") { "\r\n" } else { "\n" };
            let bom = if new.starts_with(BOM) { BOM } else { b"" };
            Some([bom, text.replace("\r\n", "\n").replace('\n', end).as_bytes()].concat())
        }
    }
}

enum Restored {
    Needless,
    /// Nothing else differs, or there is no telling what does.
    Wholly,
    To(String),
}

/// Where the old manifest cannot be read, mending it may be the fix, so long as that sets nothing for the runner.
fn restore_toml(keys: &str, new: &str, old: &str) -> Restored {
    let Ok(mut document) = new.parse::<DocumentMut>() else { return Restored::Wholly };
    let source = old.parse::<DocumentMut>().unwrap_or_default();
    for key in keys.split(' ') {
        copy_key(document.as_item_mut(), Some(source.as_item()), &key.split('.').collect::<Vec<_>>());
    }
    let restored = document.to_string();
    let meaning = |text: &str| text.parse::<toml::Table>().ok().map(|it| without_empty_tables(it.into()));
    match meaning(&restored) {
        same if same == meaning(new) => Restored::Needless,
        same if same.is_none() || same == meaning(old) => Restored::Wholly,
        _ => Restored::To(restored),
    }
}

fn without_empty_tables(value: toml::Value) -> toml::Value {
    let toml::Value::Table(table) = value else { return value };
    let entries = table.into_iter().map(|(key, value)| (key, without_empty_tables(value)));
    toml::Value::Table(entries.filter(|(_, it)| !it.as_table().is_some_and(toml::Table::is_empty)).collect())
}

fn copy_key(target: &mut Item, source: Option<&Item>, key: &[&str]) {
    let [first, rest @ ..] = key else { return };
    if *first == "*" {
        let count = target.as_array_of_tables().map(|it| it.len()).or(target.as_array().map(|it| it.len()));
        for index in 0..count.unwrap_or(0) {
            if let Some(element) = target.get_mut(index) {
                copy_key(element, source.and_then(|it| it.get(index)), rest);
            }
        }
        return;
    }
    let (Some(table), source) = (target.as_table_like_mut(), source.and_then(|it| it.get(first))) else {
        return;
    };
    match source {
        None if rest.is_empty() => drop(table.remove(first)),
        Some(source) if rest.is_empty() => drop(table.insert(first, source.clone())),
        _ => {
            if source.is_some() && !table.contains_key(first) && rest[0] != "*" {
                let mut implicit = toml_edit::Table::new();
                implicit.set_implicit(true);
                table.insert(first, implicit.into());
            }
            if let Some(inner) = table.get_mut(first) {
                copy_key(inner, source, rest);
            }
        }
    }
}

fn restore_package(keys: &str, scripts: &BTreeSet<String>, new: &str, old: &str) -> Restored {
    let parse = |text: &str| {
        serde_json::from_str::<Value>(if text.is_empty() { "{}" } else { text }).ok().filter(Value::is_object)
    };
    let Some(original) = parse(new) else { return Restored::Wholly };
    let source = parse(old).unwrap_or_default();
    let mut restored = original.clone();
    let copy = |target: &mut Value, source: &Value, key: &str| match (target.as_object_mut(), source.get(key))
    {
        (Some(target), Some(value)) => drop(target.insert(key.to_owned(), value.clone())),
        (Some(target), None) => drop(target.shift_remove(key)),
        (None, _) => {}
    };
    for key in keys.split(' ') {
        copy(&mut restored, &source, key);
    }
    let names =
        [&original, &source].into_iter().filter_map(|it| it["scripts"].as_object()).flat_map(|it| it.keys());
    let is_test =
        |name: &str| ["test", "pretest", "posttest"].contains(&name.split([':', '-']).next().unwrap_or(name));
    for name in names.filter(|name| is_test(name) || scripts.contains(*name)) {
        if !restored["scripts"].is_object() {
            restored["scripts"] = serde_json::json!({});
        }
        copy(&mut restored["scripts"], &source["scripts"], name);
    }
    if restored == original {
        return Restored::Needless;
    }
    let second_line = new.lines().nth(1).unwrap_or("  ");
    let indent = &second_line[..second_line.len() - second_line.trim_start().len()];
    let mut text = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    if restored == source
        || restored.serialize(&mut serde_json::Serializer::with_formatter(&mut text, formatter)).is_err()
    {
        return Restored::Wholly;
    }
    Restored::To(format!("{}{}", text.as_bstr(), &new[new.trim_end().len()..]))
}

/// A setting, or one line of the rest.
#[derive(PartialEq, Eq, Hash)]
struct ManifestPiece<'a> {
    text: &'a [u8],
    is_setting: bool,
}

fn restore_text(pattern: &str, new: &[u8], old: &[u8]) -> Option<Vec<u8>> {
    let pattern = byte_pattern(&format!("(?-u){pattern}"));
    let (new, old) = (pieces(&pattern, new), pieces(&pattern, old));
    let settings = |pieces: &[ManifestPiece]| -> Vec<u8> {
        let words = pieces.iter().filter(|piece| piece.is_setting).flat_map(|piece| piece.text.fields());
        words.collect::<Vec<_>>().join(&b' ')
    };
    if settings(&new) == settings(&old) {
        return None;
    }
    let mut restored = Vec::new();
    for op in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let is_equal = op.tag() == DiffTag::Equal;
        let others = new[op.new_range()].iter().filter(|piece| is_equal || !piece.is_setting);
        let settings = old[op.old_range()].iter().filter(|piece| !is_equal && piece.is_setting);
        restored.extend(others.chain(settings).flat_map(|piece| piece.text));
    }
    Some(restored)
}

fn pieces<'a>(pattern: &Regex, text: &'a [u8]) -> Vec<ManifestPiece<'a>> {
    let lines =
        |text: &'a [u8]| text.lines_with_terminator().map(|text| ManifestPiece { text, is_setting: false });
    let mut pieces = Vec::new();
    let mut at = 0;
    while let Some(found) = pattern.find_at(text, at) {
        let setting = extent(text, found.range(), at);
        pieces.extend(lines(&text[at..setting.start]));
        at = setting.end;
        pieces.push(ManifestPiece { text: &text[setting], is_setting: true });
    }
    pieces.extend(lines(&text[at..]));
    pieces
}

/// A match, up to its closing bracket and with the blank rest of its first and last lines.
fn extent(text: &[u8], found: Range<usize>, earliest: usize) -> Range<usize> {
    let mut end = found.end;
    if let Some((open, close)) =
        [(b'(', b')'), (b'{', b'}')].into_iter().find(|(open, _)| text[end - 1] == *open)
    {
        let mut depth = 1;
        let mut quote = None;
        while depth > 0
            && let Some(&byte) = text.get(end)
        {
            match quote {
                Some(it) if byte == it || byte == b'\n' => quote = None,
                Some(_) => {}
                None if byte == b'"' || byte == b'\'' && open == b'{' => quote = Some(byte),
                None => depth += i32::from(byte == open) - i32::from(byte == close),
            }
            end += 1;
        }
    }
    let rest =
        text[end..].lines_with_terminator().next().filter(|_| text[end - 1] != b'\n').unwrap_or_default();
    let end = if matches!(rest.trim_ascii(), b"" | b",") { end + rest.len() } else { end };
    text[..found.start].trim_end_with(|c| c == ' ' || c == '\t').len().max(earliest)..end
}
