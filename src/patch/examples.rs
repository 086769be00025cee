//! The calls with which models show off their answer.

use bstr::ByteSlice;

use super::snippet::{line_start, words};
use crate::record::{Change, File, Patch};
use crate::syntax::{self, Item, ItemKind, Language};

const EXAMPLE_WORDS: [&str; 5] = ["print", "console", "assert", "if", "pass"];

/// Whether the statement `item`, which reads `text`, only tries out the functions among `all`.
pub fn is_example(item: &Item, text: &[u8], all: &[Item]) -> bool {
    let mut functions = all.iter().filter(|it| it.kind == ItemKind::Function).peekable();
    let is_main_guard = text.lines().next().is_some_and(|line| line.contains_str("__name__"));
    let shows = EXAMPLE_WORDS.contains(&item.name.as_str()) && (item.name != "if" || is_main_guard);
    functions.peek().is_some() && (shows || functions.any(|it| it.name == item.name))
}

/// `patch` without the examples that it adds outside any function, in the files that `is_code`.
pub fn without_examples(mut patch: Patch, is_code: impl Fn(&str) -> bool) -> Patch {
    for (path, Change { before, after }) in patch.files.iter_mut().filter(|(path, _)| is_code(path)) {
        let (Some(language), Some(file)) = (Language::of(path), after) else { continue };
        let old = before.as_ref().map_or(&[][..], |before| &before.bytes);
        let (source, items) = (&file.bytes, syntax::items(language, &file.bytes));
        let old_starts: Vec<_> =
            syntax::items(language, old).into_iter().map(|it| (it.kind, it.name)).collect();
        // An edit to a statement that the file had is part of the fix.
        let is_new =
            |item: &&Item| item.holder.is_none() && !old_starts.contains(&(item.kind, item.name.clone()));
        let mut strays: Vec<_> = items.iter().filter(is_new).collect();
        strays
            .retain(|it| it.kind == ItemKind::Statement && is_example(it, &source[it.bytes.clone()], &items));
        let uses = |user: &Item, name: &str| words(&source[user.bytes.clone()]).any(|word| word == name);
        // As in `result = f(1)` above `print(result)`.
        let only_feeds_them = |item: &&Item| {
            let mut users =
                items.iter().filter(|it| it.bytes != item.bytes && uses(it, &item.name)).peekable();
            item.kind == ItemKind::Declaration
                && users.peek().is_some()
                && users.all(|user| strays.iter().any(|stray| stray.bytes == user.bytes))
        };
        let feeders: Vec<_> = items.iter().filter(is_new).filter(only_feeds_them).collect();
        strays.extend(feeders);
        strays.sort_by_key(|item| std::cmp::Reverse(item.lead));
        strays.dedup_by_key(|item| item.lead);
        let mut bytes = source.to_vec();
        for stray in strays.into_iter().filter(|it| line_start(source, it.lead) == it.lead) {
            let end =
                bytes[stray.bytes.end..].find_byte(b'\n').map_or(bytes.len(), |at| stray.bytes.end + at + 1);
            let code_end = bytes[..stray.lead].trim_ascii_end().len();
            let start = bytes[code_end..stray.lead].find_byte(b'\n').map_or(code_end, |at| code_end + at + 1);
            bytes.drain(start..end);
        }
        *file = File::new(bytes, file.mode);
    }
    patch.files.retain(|_, change| change.before != change.after);
    patch
}
