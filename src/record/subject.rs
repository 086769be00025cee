//! What a debate is about, in one line.

use std::sync::LazyLock;

use regex::Regex;

use super::fold::Record;
use crate::text::pattern;

/// The first line of pasted output, which says nothing of what went wrong.
static BANNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([-=_*#]{3}|[$>] |[.sxFE]+( +\[ *\d+%\])?$|Traceback \(|TAP version|\d+\.\.\d+$|running \d+ test|(Compiling|Finished|RUN|PASS) )",
    )
});
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:E +(.+)|(?:FAILED|FAIL:|not ok \d+(?: -)?) (.+)|(.*(?:Error|Exception|panicked)\b[: ].+))")
});

/// The first line of a complaint, or the first error if the complaint is pasted output.
pub fn gist(complaint: &str) -> &str {
    let lines = || complaint.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines().next().unwrap_or_default();
    if !BANNER.is_match(first) {
        return first;
    }
    // The indented lines of a traceback quote the code that raises the error.
    let mut unindented = complaint.lines().filter(|line| !line.starts_with("    "));
    let error = unindented.find_map(|line| ERROR.captures(line.trim())?.iter().skip(1).flatten().next());
    error.map(|found| found.as_str()).or(lines().find(|line| !BANNER.is_match(line))).unwrap_or(first)
}

impl Record {
    pub fn subject(&self) -> String {
        let Some(opening) = &self.opening else { return String::new() };
        if let Some(review) = &self.review {
            return format!("review of {}", review.title);
        }
        match (&opening.complaint, self.baseline.as_ref().map(|baseline| &baseline.failing[..])) {
            (Some(complaint), _) => gist(complaint).into(),
            (None, Some([only])) => only.clone(),
            (None, Some([first, rest @ ..])) => format!("{first} and {} more", rest.len()),
            (None, _) => opening.test_command.clone(),
        }
    }
}

#[test]
fn the_gist_of_pasted_output_is_its_first_error() {
    for (complaint, expected) in [
        ("\r\nThe last page is empty\r\nValueError: no", "The last page is empty"),
        (
            "=== test session starts ===\ncollected 2 items\n>   f()\nE   assert 2 == 3\nFAILED a::b",
            "assert 2 == 3",
        ),
        (
            "Traceback (most recent call last):\n  File \"a.py\"\n    raise KeyError from e\nKeyError: 'b'",
            "KeyError: 'b'",
        ),
        ("TAP version 13\nok 1 - a\nnot ok 2 - rounds up", "rounds up"),
        ("$ make\nit printed 2", "it printed 2"),
        ("===", "==="),
    ] {
        assert_eq!(gist(complaint), expected);
    }
}
