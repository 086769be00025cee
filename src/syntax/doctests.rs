//! Finds documentation, and the examples in it that a test runner runs.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Language;
use crate::text::byte_pattern;

/// Fences with any other word hold text that rustdoc does not run.
const RUSTDOC_WORDS: [&str; 7] = ["", "rust", "should_panic", "no_run", "compile_fail", "edition", "E"];

/// The first unbroken run of doc lines in `within`, or an empty range where it would start.
pub fn rust_docs(source: &[u8], within: Range<usize>, marker: &str) -> Range<usize> {
    let (mut found, mut at): (Option<Range<usize>>, _) = (None, within.start);
    for line in source[within.start..].lines_with_terminator() {
        let text = line.trim_ascii_start();
        if at >= within.end
            || found.is_some() && !(text.is_empty() || text.starts_with(b"//") || text.starts_with(b"#"))
        {
            break;
        }
        if text.starts_with_str(marker) {
            found.get_or_insert(at..at).end = at + line.len();
        }
        at += line.len();
    }
    found.unwrap_or(within.start..within.start)
}

/// From a definition's start to the end of the line that opens its body.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    byte_pattern(r"(?s-u)^(?:.*?\s)??(?:def|class)\s(?:[^#]|#[^\n]*\n)*?:[ \t]*(?:#[^\n]*)?\r?\n")
});
static DOCSTRING: LazyLock<Regex> = LazyLock::new(|| {
    byte_pattern(
        r#"(?s-u)^(?:\xEF\xBB\xBF)?(?:[ \t]*(?:#[^\n]*)?\r?\n)*([ \t]*[rRuU]?(?:""".*?"""|'''.*?''')[^\n]*\n?)?"#,
    )
});

/// The lines of the docstring of a `definition` or of the module, or an empty range where it would be.
pub fn docstring(source: &[u8], definition: Option<Range<usize>>) -> Option<Range<usize>> {
    let body = match definition {
        Some(bytes) => bytes.start + HEADING.find(&source[bytes])?.end(),
        None => 0,
    };
    let found = DOCSTRING.captures(&source[body..])?;
    let range = found.get(1).map_or(found.get_match().end()..found.get_match().end(), |it| it.range());
    Some(body + range.start..body + range.end)
}

/// The examples in `docs`, without the prose around them or their indentation.
pub fn examples(language: Language, docs: &[u8]) -> Vec<String> {
    let mut examples: Vec<String> = Vec::new();
    // Inside an example or a fence, whether it is one that runs.
    let mut inside = None;
    for line in docs.to_str_lossy().lines().map(str::trim) {
        let line = if language == Language::Rust { line.get(3..).unwrap_or_default().trim() } else { line };
        let line = line.trim_end_matches("\"\"\"").trim_end_matches("'''");
        let line = line
            .trim_start_matches(['r', '"', '\''])
            .strip_prefix(">>>")
            .map_or(line.to_owned(), |it| format!(">>>{it}"));
        let fence = line.strip_prefix("```").or(line.strip_prefix("~~~"));
        match (language, fence, inside) {
            (Language::Rust, Some(_), Some(_)) => inside = None,
            (Language::Rust, Some(info), None) => {
                let words = info.trim_matches(['`', '~']).split([',', ' ']);
                let runs = words
                    .map(|it| it.trim_end_matches(char::is_numeric))
                    .all(|it| RUSTDOC_WORDS.contains(&it));
                examples.extend(runs.then(String::new));
                inside = Some(runs);
            }
            (Language::Python, ..) if line.starts_with(">>>") => {
                examples.push(String::new());
                inside = Some(true);
            }
            (Language::Python, ..) if line.is_empty() => inside = None,
            _ => {}
        }
        if let (Some(true), Some(example)) = (inside, examples.last_mut()) {
            *example += &format!("{line}\n");
        }
    }
    examples
}
