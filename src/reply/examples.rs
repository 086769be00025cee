//! The calls with which models show off their answer.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::snippet::{line_start, words};
use crate::patch::Applied;
use crate::patch::document::quoted;
use crate::record::{Change, File, Patch};
use crate::syntax::{self, Item, ItemKind, Language, Narrowed};

const SHOWING_WORDS: [&str; 4] = ["print", "pprint", "console", "assert"];

/// The top-level items of `source` that only print or check what the functions called `answers` give.
/// A call that shows nothing is there for its effect, and so is no example.
pub fn examples<'a>(
    source: &[u8],
    items: &'a [Item],
    is_new: impl Fn(&Item) -> bool,
    mut answers: HashSet<&'a str>,
) -> Vec<&'a Item> {
    let words_of = |item: &Item| words(&source[item.bytes.clone()]);
    let mut shown: Vec<&Item> = Vec::new();
    let mut values: Vec<&Item> = Vec::new();
    let mut shows_an_answer = false;
    for item in items.iter().filter(|item| item.holder.is_none() && is_new(item)) {
        let uses_answer = words_of(item).any(|word| answers.contains(word));
        if item.kind == ItemKind::Declaration {
            values.push(item);
            if uses_answer {
                answers.insert(item.name.as_str());
            }
        } else if item.kind == ItemKind::Statement
            && (uses_answer || SHOWING_WORDS.contains(&item.name.as_str()))
            && words_of(item).any(|word| SHOWING_WORDS.contains(&word))
        {
            shown.push(item);
            shows_an_answer |= uses_answer;
        }
    }
    if !shows_an_answer {
        return Vec::new();
    }
    // A value that only the examples use, as in `result = f(1)` above `print(result)`, is one of them.
    for value in values.into_iter().rev() {
        let is_user =
            |item: &&Item| item.bytes != value.bytes && words_of(item).any(|word| word == value.name);
        let users: Vec<&Item> = items.iter().filter(is_user).collect();
        if !users.is_empty()
            && users.iter().all(|user| shown.iter().any(|example| example.bytes == user.bytes))
        {
            shown.push(value);
        }
    }
    shown.sort_by_key(|item| item.lead);
    shown.dedup_by_key(|item| item.lead);
    shown
}

/// The remark that says that the code in `text` was not written to `path`.
pub fn left_out(path: &str, text: &[u8], why: &str) -> String {
    format!("{path}: left out `{}`, {why}", quoted(text.lines().next().unwrap_or_default()))
}

pub const AN_EXAMPLE: &str = "which reads as an example";

/// `patch` without its examples of the functions that it changes, in the files that `is_code`.
pub fn without_examples(mut patch: Patch, is_code: impl Fn(&str) -> bool) -> Applied {
    let mut remarks = Vec::new();
    for (path, Change { before, after }) in patch.files.iter_mut().filter(|(path, _)| is_code(path)) {
        let (Some(language), Some(file)) = (Language::of(path), after) else { continue };
        let old = before.as_ref().map_or(&[][..], |before| &before.bytes);
        let changed = Narrowed::new(language, old, &file.bytes).after;
        if !words(&changed).any(|word| SHOWING_WORDS.contains(&word)) {
            continue;
        }
        let (source, items) = (&file.bytes, syntax::items(language, &file.bytes));
        let old_items = syntax::items(language, old);
        let old_starts: HashSet<_> = old_items.iter().map(|item| (item.kind, item.name.as_str())).collect();
        let old_texts: HashSet<&[u8]> = old_items.iter().map(|item| &old[item.bytes.clone()]).collect();
        let is_answer = |item: &&Item| {
            item.kind == ItemKind::Function && !old_texts.contains(&source[item.bytes.clone()])
        };
        let answers = items.iter().filter(is_answer).map(|item| item.name.as_str()).collect();
        // An edit to a statement that the file had is part of the fix.
        let is_new = |item: &Item| !old_starts.contains(&(item.kind, item.name.as_str()));
        let mut found = examples(source, &items, is_new, answers);
        found.retain(|item| line_start(source, item.lead) == item.lead);
        remarks.extend(found.iter().map(|item| left_out(path, &source[item.bytes.clone()], AN_EXAMPLE)));
        let mut bytes = source.to_vec();
        for example in found.into_iter().rev() {
            let rest = bytes.get(example.bytes.end..).unwrap_or_default();
            let end = rest.find_byte(b'\n').map_or(bytes.len(), |at| example.bytes.end + at + 1);
            let code_end = bytes[..example.lead].trim_ascii_end().len();
            let start =
                bytes[code_end..example.lead].find_byte(b'\n').map_or(code_end, |at| code_end + at + 1);
            bytes.drain(start..end);
        }
        *file = File::new(bytes, file.mode);
    }
    patch.files.retain(|_, change| change.before != change.after);
    Applied { patch, remarks }
}
