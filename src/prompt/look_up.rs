//! Answers a seat's look-ups.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::sync::Arc;

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;
use serde_json::json;

use super::look::Look;
use super::templates::Templates;
use crate::record::Files;
use crate::suspects::{Unreadable, readable};
use crate::syntax::Language;
use crate::syntax::outline::{DefinitionKind, outline};
use crate::text::decode_fragment;

/// About the most that one look-up gives.
const RESULT_BYTES: usize = 16 << 10;
const LINE_BYTES: usize = 400;
const MATCHES: usize = 60;
/// How many files `symbol` parses.
const SYMBOL_FILES: usize = 60;
const SYMBOL_DEFINITIONS: usize = 4;

/// A part of a look-up's result. look_result.md has the words for each.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum ResultPart {
    /// Numbered lines of the repo's files.
    Lines {
        text: String,
    },
    LinesLeftOut {
        first: usize,
        last: usize,
    },
    NoMatches,
    MoreMatches,
    Definition {
        path: String,
        first: usize,
        last: usize,
    },
    /// The heading of the lines that name a symbol.
    Uses,
}

/// Why a look-up has no result. look_failure.md has the words for each.
#[derive(Serialize)]
#[serde(tag = "kind", content = "subject", rename_all = "snake_case")]
enum LookFailure {
    NoSuchLines {
        path: String,
        count: usize,
    },
    BadPattern {
        error: String,
    },
    NoName,
    UnknownName {
        name: String,
    },
    NoTree,
    NotChanged {
        path: String,
    },
    NoVersions,
    #[serde(untagged)]
    Unreadable(Unreadable),
}

/// One place where a symbol is defined.
struct SymbolDefinition<'a> {
    path: &'a String,
    file: Arc<[u8]>,
    lines: RangeInclusive<usize>,
    /// Whether it is in the class or module that the look-up named, as `Parser` in `Parser.parse`.
    has_named_owner: bool,
}

/// The result of `read`, `search` or `symbol`, or why there is none. The engine answers the others where it can.
pub fn look_up(look: &Look, files: &dyn Files, templates: &Templates) -> Result<String, String> {
    let outcome = match look {
        Look::Read { path, lines } => read(files, path.trim_start_matches("./"), lines.clone()),
        Look::Search(pattern) => search(files, pattern),
        Look::Symbol(name) => symbol(files, name),
        Look::Run(_) | Look::Test(_) => Err(LookFailure::NoTree),
        Look::Diff(path) => Err(LookFailure::NotChanged { path: path.clone() }),
        Look::Both { .. } => Err(LookFailure::NoVersions),
    };
    match outcome {
        Ok(parts) => {
            templates.exact("look_result.md", &json!({ "parts": parts })).map_err(|problem| problem.cause)
        }
        Err(failure) => {
            Err(templates.message("look_failure.md", &failure).unwrap_or_else(|problem| problem.cause))
        }
    }
}

/// Whether `text` is in a file that a seat may see.
pub fn is_in_code(files: &dyn Files, text: &str) -> bool {
    files.paths().iter().any(|path| readable(files, path).is_ok_and(|bytes| bytes.contains_str(text)))
}

fn read(
    files: &dyn Files,
    path: &str,
    lines: Option<RangeInclusive<usize>>,
) -> Result<Vec<ResultPart>, LookFailure> {
    let bytes = readable(files, path).map_err(LookFailure::Unreadable)?;
    let shown = numbered(&bytes, lines.unwrap_or(1..=usize::MAX), RESULT_BYTES);
    if shown.is_empty() {
        return Err(LookFailure::NoSuchLines { path: path.into(), count: bytes.lines().count() });
    }
    Ok(shown)
}

fn search(files: &dyn Files, pattern: &str) -> Result<Vec<ResultPart>, LookFailure> {
    let found = matches(files, &compile(pattern)?);
    Ok(if found.is_empty() { vec![ResultPart::NoMatches] } else { found })
}

/// As many of `lines` as fit in about `room` bytes. There are no parts if the file has none of those lines.
fn numbered(bytes: &[u8], lines: RangeInclusive<usize>, room: usize) -> Vec<ResultPart> {
    let mut text = String::new();
    for (number, line) in (1..).zip(bytes.lines()).filter(|(number, _)| lines.contains(number)) {
        if text.len() > room {
            let last = bytes.lines().count().min(*lines.end());
            return vec![ResultPart::Lines { text }, ResultPart::LinesLeftOut { first: number, last }];
        }
        let _ = writeln!(text, "{number:>4} | {}", shortened(line));
    }
    if text.is_empty() { Vec::new() } else { vec![ResultPart::Lines { text }] }
}

fn shortened(line: &[u8]) -> String {
    let cut = if line.len() > LINE_BYTES { " […]" } else { "" };
    format!("{}{cut}", decode_fragment(&line[..line.len().min(LINE_BYTES)]))
}

fn compile(pattern: &str) -> Result<Regex, LookFailure> {
    let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
    regex.map_err(|error| LookFailure::BadPattern { error: error.to_string() })
}

fn matching<'a>(files: &'a dyn Files, regex: &'a Regex) -> impl Iterator<Item = (&'a String, Arc<[u8]>)> {
    let texts = files.paths().iter().filter_map(|path| Some((path, readable(files, path).ok()?)));
    texts.filter(|(_, bytes)| regex.is_match(bytes))
}

/// The first lines that match. There are no parts if no line does.
fn matches(files: &dyn Files, regex: &Regex) -> Vec<ResultPart> {
    let mut text = String::new();
    let mut count = 0;
    for (path, bytes) in matching(files, regex) {
        for (number, line) in (1..).zip(bytes.lines()).filter(|(_, line)| regex.is_match(line)) {
            count += 1;
            if count > MATCHES || text.len() > RESULT_BYTES / 2 {
                return vec![ResultPart::Lines { text }, ResultPart::MoreMatches];
            }
            let _ = writeln!(text, "{path}:{number}: {}", shortened(line.trim_ascii()));
        }
    }
    if text.is_empty() { Vec::new() } else { vec![ResultPart::Lines { text }] }
}

fn symbol(files: &dyn Files, qualified_name: &str) -> Result<Vec<ResultPart>, LookFailure> {
    let mut names =
        qualified_name.trim().trim_end_matches("()").rsplit(['.', ':']).filter(|name| !name.is_empty());
    let name = names.next().ok_or(LookFailure::NoName)?;
    let owner = names.next();
    let word = compile(&format!(r"(?-u:\b{{start-half}}){}(?-u:\b{{end-half}})", regex::escape(name)))?;
    let uses = matches(files, &word);
    if uses.is_empty() {
        return Err(LookFailure::UnknownName { name: name.into() });
    }
    let definitions = definitions(files, &word, name, owner);
    let room = RESULT_BYTES / definitions.len().clamp(1, SYMBOL_DEFINITIONS);
    let mut parts = Vec::new();
    for (index, SymbolDefinition { path, file, lines, .. }) in
        definitions.into_iter().take(MATCHES).enumerate()
    {
        parts.push(ResultPart::Definition { path: path.clone(), first: *lines.start(), last: *lines.end() });
        if index < SYMBOL_DEFINITIONS {
            parts.extend(numbered(&file, lines, room));
        }
    }
    parts.push(ResultPart::Uses);
    parts.extend(uses);
    Ok(parts)
}

/// The definitions of `name` in the files that have `word`. If any are in `owner`, only those are given.
fn definitions<'a>(
    files: &'a dyn Files,
    word: &'a Regex,
    name: &str,
    owner: Option<&str>,
) -> Vec<SymbolDefinition<'a>> {
    let mut definitions = Vec::new();
    let parsable = matching(files, word).filter_map(|(path, bytes)| Some((path, Language::of(path)?, bytes)));
    for (path, language, bytes) in parsable.take(SYMBOL_FILES) {
        let all = outline(language, &bytes).definitions.into_iter();
        for found in all.filter(|found| found.name == name && found.kind != DefinitionKind::Titled) {
            let line = |at: usize| bytes[..at].find_iter("\n").count() + 1;
            definitions.push(SymbolDefinition {
                path,
                file: bytes.clone(),
                lines: line(found.bytes.start)..=line(found.bytes.end.saturating_sub(1)),
                has_named_owner: owner.is_some() && found.owner.as_deref() == owner,
            });
            if definitions.len() > MATCHES {
                break;
            }
        }
    }
    if definitions.iter().any(|definition| definition.has_named_owner) {
        definitions.retain(|definition| definition.has_named_owner);
    }
    definitions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::TestFiles;

    fn look(look: Look) -> Result<String, String> {
        let long = "filler\n".repeat(50_000);
        let files = TestFiles::new(&[
            ("src/a.py", "def area(r):\r\n    return r * r\r\n\r\nprint(area(2))\r\n"),
            ("long.txt", &long),
            (".env.local", "area=hunter2\n"),
            ("deploy/ID_RSA", "area=hunter2\n"),
        ]);
        look_up(&look, &files, &Templates::built_in())
    }

    fn read(path: &str, lines: Option<RangeInclusive<usize>>) -> Result<String, String> {
        look(Look::Read { path: path.into(), lines })
    }

    #[test]
    fn reads_lines_or_says_why_not() {
        assert_eq!(read("./src/a.py", Some(2..=2)).unwrap(), "   2 |     return r * r\n");
        assert_eq!(read("src/a.py", Some(9..=12)).unwrap_err(), "src/a.py has 4 lines");
        assert!(read("A.py", None).unwrap_err().ends_with("there is: src/a.py"));
    }

    #[test]
    fn a_symbol_is_its_definition_and_its_uses() {
        let shown = look(Look::Symbol("a.area()".into())).unwrap();
        assert!(shown.starts_with("Defined in src/a.py 1-2\n   1 | def area(r):\n"), "{shown}");
        assert!(shown.ends_with("src/a.py:4: print(area(2))\n"), "{shown}");
    }

    #[test]
    fn secrets_are_never_shown() {
        assert!(read(".env.local", None).unwrap_err().contains("secrets"));
        assert!(read("deploy/ID_RSA", None).unwrap_err().contains("secrets"));
        assert_eq!(look(Look::Search("hunter".into())).unwrap(), "No line matches.\n");
    }

    #[test]
    fn results_are_bounded() {
        assert!(read("long.txt", None).unwrap().ends_with("-50000 left out; read them by number]\n"));
        assert_eq!(look(Look::Search("^filler$".into())).unwrap().lines().count(), MATCHES + 1);
        assert!(look(Look::Search("(".into())).unwrap_err().contains("no regular expression"));
    }
}
