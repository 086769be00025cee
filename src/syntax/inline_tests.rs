//! Tests that share a file with the code, and how to move them between two versions of that file.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Language;
use super::item::{Item, ItemKind};
use super::items::parsed_items;
use super::test_signs::{has_test_attribute, preamble};
use crate::text::{byte_pattern, decode};

/// No file without one of these has a test or its table of cases, which saves parsing it.
static ANY_SIGN: LazyLock<Regex> = LazyLock::new(|| {
    byte_pattern(r"(?i-u)test|assert|cases|expected|examples|>>>|```|~~~|describe\(|\bit\(")
});
static TABLE_NAME: LazyLock<Regex> =
    LazyLock::new(|| byte_pattern(r"(?i-u)^_*(?:test_?\w*|cases|expected\w*|examples)$"));

/// A source in which tests may stand among the code.
pub struct MixedSource<'a> {
    language: Language,
    source: &'a [u8],
    items: Vec<Item>,
    /// What finds each item again in another version of the file.
    keys: Vec<String>,
    by_key: HashMap<String, usize>,
    is_test: Vec<bool>,
    has_doctests: bool,
}

impl<'a> MixedSource<'a> {
    pub fn may_hold_tests(source: &[u8]) -> bool {
        ANY_SIGN.is_match(source)
    }

    /// Gives `None` for a source that is too large to parse. Without `has_doctests`, documentation is code.
    pub fn new(language: Language, source: &'a [u8], has_doctests: bool) -> Option<Self> {
        let items = parsed_items(language, source, language.entry().has_tests_inside_items)?;
        let mut keys: Vec<String> = Vec::new();
        let mut by_key = HashMap::new();
        let mut is_test: Vec<bool> = Vec::new();
        let mut repeats: HashMap<String, usize> = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            let text = &source[item.bytes.clone()];
            let own = text[preamble(text).len()..].trim_ascii_start();
            // `impl A` and `impl B for A` have one name, and statements have none.
            let name = match item.kind {
                ItemKind::Holder if own.starts_with(b"impl") => own.lines().next().unwrap_or_default(),
                ItemKind::Statement => own.lines().next().unwrap_or_default().trim_ascii(),
                _ => item.name.as_bytes(),
            };
            let key =
                format!("{}/{:?} {}", item.holder.map_or("", |it| &keys[it]), item.kind, name.as_bstr());
            let repeat = repeats.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            keys.push(format!("{key} {repeat}"));
            by_key.insert(keys[index].clone(), index);
            let is_in_test = item.holder.is_some_and(|holder| is_test[holder]);
            is_test.push(is_in_test || has_test_attribute(text) || (language.entry().is_test)(item, text));
        }
        let mut mixed = Self { language, source, items, keys, by_key, is_test, has_doctests };
        mixed.take_tables_for_tests();
        Some(mixed)
    }

    /// A table of cases belongs to the tests if nothing else reads it.
    fn take_tables_for_tests(&mut self) {
        for index in self.indices() {
            let Item { kind, name, holder, .. } = &self.items[index];
            if *kind == ItemKind::Declaration && holder.is_none() && TABLE_NAME.is_match(name.as_bytes()) {
                let mentions = |text: Vec<u8>| words(&text).filter(|word| *word == name.as_bytes()).count();
                self.is_test[index] |= mentions(self.tests()) > 0 && mentions(self.without_tests()) == 1;
            }
        }
    }

    fn indices(&self) -> Range<usize> {
        0..self.items.len()
    }

    /// The tests that are not inside another.
    fn outer_tests(&self) -> impl Iterator<Item = usize> {
        self.indices().filter(|index| {
            self.is_test[*index] && !self.items[*index].holder.is_some_and(|it| self.is_test[it])
        })
    }

    /// The index in this file of the item that has `index` in `other`.
    fn twin(&self, other: &Self, index: usize) -> Option<usize> {
        self.by_key.get(&other.keys[index]).copied()
    }

    /// An item with the comments above it, and the rest of its lines if it has them to itself.
    fn extent(&self, index: usize) -> Range<usize> {
        let start = self.items[index].indented_start(self.source);
        let bytes = &self.items[index].bytes;
        let rest = self.source[bytes.end..].lines_with_terminator().next().unwrap_or_default();
        let comma = usize::from(rest.starts_with(b","));
        let tail = rest[comma..].trim_ascii();
        let takes_line = !self.source[..bytes.end].ends_with(b"\n")
            && (tail.is_empty() || tail.starts_with(b"//") || tail.starts_with(b"# "));
        start..bytes.end + if takes_line { rest.len() } else { comma }
    }

    /// The text of all tests but doctests.
    pub fn tests(&self) -> Vec<u8> {
        self.outer_tests()
            .flat_map(|index| [&self.source[self.items[index].bytes.clone()], b"\n"])
            .flatten()
            .copied()
            .collect()
    }

    /// Where the documentation of an item is or would go; of the file itself for `None`.
    fn docs(&self, index: Option<usize>) -> Option<Range<usize>> {
        let doctests = self.language.entry().doctests.as_ref().filter(|_| self.has_doctests)?;
        match index.map(|index| &self.items[index]) {
            None => (doctests.of_file)(self.source),
            Some(item) if matches!(item.kind, ItemKind::Header | ItemKind::Statement) => None,
            Some(item) => (doctests.of_item)(self.source, item),
        }
    }

    fn examples_in(&self, docs: Range<usize>) -> Vec<String> {
        match &self.language.entry().doctests {
            Some(doctests) => (doctests.examples)(&decode(&self.source[docs])),
            None => Vec::new(),
        }
    }

    /// The file and each item that is no test, with the place of its documentation.
    fn documented(&self) -> impl Iterator<Item = (Option<usize>, Range<usize>)> {
        let code = self.indices().filter(|index| !self.is_test[*index]).map(Some);
        [None].into_iter().chain(code).filter_map(|index| Some((index, self.docs(index)?)))
    }

    /// Each doctest, with the name of what it documents.
    pub fn doctests(&self) -> Vec<String> {
        let mut doctests = Vec::new();
        for (index, docs) in self.documented() {
            let owner = index.map_or("", |index| &self.keys[index]);
            doctests.extend(self.examples_in(docs).iter().map(|example| format!("{owner}\n{example}")));
        }
        doctests
    }

    /// The file without its tests, documentation and imports.
    pub fn code(&self) -> Vec<u8> {
        let imports = self.indices().filter(|index| self.items[*index].kind == ItemKind::Import);
        let parts = self.outer_tests().chain(imports).map(|index| self.extent(index));
        spliced(
            self.source,
            parts.chain(self.documented().map(|it| it.1)).map(|range| (range, Vec::new())).collect(),
        )
    }

    pub fn without_tests(&self) -> Vec<u8> {
        spliced(self.source, self.outer_tests().map(|index| (self.extent(index), Vec::new())).collect())
    }

    /// This file's code with the tests of `other` in the place of its own.
    pub fn with_tests_of(&self, other: &Self) -> Vec<u8> {
        let mut edits: Vec<(Range<usize>, Vec<u8>)> = self.imports_for(other);
        let mut kept = HashSet::new();
        for index in other.outer_tests() {
            let text = other.source[other.extent(index)].to_vec();
            match self.twin(other, index) {
                Some(own) => {
                    kept.insert(own);
                    edits.push((self.extent(own), text));
                }
                None => edits.extend(self.insertion(other, index)),
            }
        }
        for index in self.outer_tests().filter(|index| !kept.contains(index)) {
            let extent = self.extent(index);
            edits.push((blank_lines_before(self.source, extent.start)..extent.end, Vec::new()));
        }
        for (index, docs) in other.documented() {
            let own_index = match index.map(|index| self.twin(other, index)) {
                None => None,
                Some(Some(twin)) if !self.is_test[twin] => Some(twin),
                Some(_) => continue,
            };
            if let Some(own) = self.docs(own_index)
                && self.examples_in(own.clone()) != other.examples_in(docs.clone())
            {
                edits.push((own, other.source[docs].to_vec()));
            }
        }
        spliced(self.source, edits)
    }

    /// Puts an item of `other` before the next of its siblings that is here too, or else after the last.
    fn insertion(&self, other: &Self, index: usize) -> Option<(Range<usize>, Vec<u8>)> {
        let holder = other.items[index].holder;
        let own_holder = match holder {
            Some(holder) => Some(self.twin(other, holder)?),
            None => None,
        };
        let next = (index + 1..other.items.len())
            .filter(|it| other.items[*it].holder == holder)
            .find_map(|it| self.twin(other, it));
        let at = match (next, own_holder) {
            (Some(next), _) => blank_lines_before(self.source, self.extent(next).start),
            (None, None) => self.source.len(),
            (None, Some(own)) => match self.indices().rfind(|it| self.items[*it].holder == own_holder) {
                Some(last) => self.extent(last).end,
                None => self.items[own].bytes.end.saturating_sub(1),
            },
        };
        let extent = other.extent(index);
        let text = &other.source[blank_lines_before(other.source, extent.start)..extent.end];
        let newline = |is_missing: bool| if is_missing { line_end(self.source) } else { b"" };
        let opens = newline(at > 0 && self.source[at - 1] != b'\n');
        Some((at..at, [opens, text, newline(!text.ends_with(b"\n") && at < self.source.len())].concat()))
    }

    /// The imports of `other` that only its tests need.
    fn imports_for(&self, other: &Self) -> Vec<(Range<usize>, Vec<u8>)> {
        let is_import = |index: &usize| {
            let item = &other.items[*index];
            item.kind == ItemKind::Import && item.holder.is_none() && !other.is_test[*index]
        };
        let tests = other.tests();
        let used: HashSet<&[u8]> = words(&tests).collect();
        let outside_tests = self.without_tests();
        let known: HashSet<&[u8]> = words(&outside_tests).collect();
        let is_needed = |index: &usize| {
            words(other.items[*index].name.as_bytes())
                .last()
                .is_some_and(|it| used.contains(it) && !known.contains(it))
        };
        other
            .indices()
            .filter(is_import)
            .filter(is_needed)
            .filter_map(|index| self.insertion(other, index))
            .collect()
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty())
}

fn line_end(source: &[u8]) -> &'static [u8] {
    if source.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n")) {
        b"\r\n"
    } else {
        b"\n"
    }
}

/// Where the blank lines start that end at `at`.
fn blank_lines_before(source: &[u8], at: usize) -> usize {
    let text_end = source[..at].trim_ascii_end().len();
    source[text_end..at].find_byte(b'\n').map_or(at, |newline| text_end + newline + 1)
}

/// Of two edits that overlap, the one that starts first is made.
fn spliced(source: &[u8], mut edits: Vec<(Range<usize>, Vec<u8>)>) -> Vec<u8> {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut result = Vec::new();
    let mut at = 0;
    for (range, text) in edits {
        if let Some(kept) = source.get(at..range.start) {
            result.extend([kept, &text].concat());
            at = range.end;
        }
    }
    result.extend(&source[at..]);
    result
}
