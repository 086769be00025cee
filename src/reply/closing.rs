//! The `json` block that ends a reply.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::limits::{CLOSING_BRACKETS, CLOSING_BYTES};
use crate::record::{MoveKind, Severity};
use crate::text::pattern;

const KEYS: [&str; 9] =
    ["move", "target", "claim", "basis", "confidence", "severity", "ruling", "rulings", "functions"];

#[derive(Debug, Default)]
pub struct ClosingBlock {
    pub r#move: Option<MoveKind>,
    pub target: Option<String>,
    pub claim: Option<String>,
    pub basis: Option<String>,
    pub confidence: Option<f64>,
    pub severity: Option<Severity>,
    pub ruling: Option<String>,
    /// The path or the id of the test that an item of `items` is about.
    pub test: Option<String>,
    pub call: Option<String>,
    pub same_as: Option<String>,
    /// What is said of each test alone, under `tests` or `rulings`.
    pub items: Vec<ClosingBlock>,
    /// A plan, as it was written.
    pub functions: Vec<Value>,
}

static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?m)(?:^|[{,])\s*["']?(\w+)["']?\s*:\s*(?:"((?:[^"\\\n]|\\.)*)"|([\w.%]+)\s*(?:[,}]|$))"#)
});

impl ClosingBlock {
    /// `None` unless `text` is an object with one of the block's keys. A malformed one gives its whole pairs.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if !text.starts_with('{')
            || text.len() > CLOSING_BYTES
            || text.matches(['{', '[']).count() > CLOSING_BRACKETS
        {
            return None;
        }
        let object: Map<String, Value> = json5::from_str(text).unwrap_or_else(|_| {
            let pair = |found: regex::Captures| {
                let value = found.get(2).or(found.get(3)).filter(|value| value.as_str() != "null")?;
                Some((found[1].to_owned(), Value::from(value.as_str())))
            };
            PAIR.captures_iter(text).filter_map(pair).collect()
        });
        let has_key = object.keys().any(|key| KEYS.contains(&&*key.to_ascii_lowercase()));
        has_key.then(|| Self::of(&object))
    }

    fn of(object: &Map<String, Value>) -> Self {
        let value = |key: &str| object.iter().find(|(it, _)| it.eq_ignore_ascii_case(key)).map(|(_, it)| it);
        let text = |key: &str| match value(key)? {
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let items = ["tests", "rulings"].into_iter().filter_map(value).filter_map(Value::as_array).flatten();
        Self {
            items: items.filter_map(Value::as_object).map(Self::of).collect(),
            test: ["path", "test", "id"].into_iter().find_map(text),
            call: text("call"),
            same_as: text("same_as"),
            r#move: text("move").and_then(|word| {
                serde_json::from_value(word.to_ascii_lowercase().replace([' ', '-'], "_").into()).ok()
            }),
            target: text("target"),
            claim: text("claim"),
            basis: text("basis"),
            confidence: text("confidence").and_then(|number| fraction(&number)),
            severity: text("severity")
                .and_then(|word| serde_json::from_value(word.to_lowercase().into()).ok()),
            functions: value("functions").and_then(Value::as_array).cloned().unwrap_or_default(),
            ruling: text("ruling").map(|ruling| {
                let known =
                    ["stands", "struck", "unrelated"].into_iter().find(|it| it.eq_ignore_ascii_case(&ruling));
                known.map_or(ruling, str::to_owned)
            }),
        }
    }

    /// Takes a block without a fence off the end of `prose`.
    pub(super) fn take_from_end(prose: &mut String) -> Option<Self> {
        if !prose.trim_end().ends_with('}') {
            return None;
        }
        // The outermost object is the one whose braces balance.
        let mut depth = 0;
        let balanced = prose.rmatch_indices(['{', '}']).find(|(_, brace)| {
            depth += if *brace == "}" { 1 } else { -1 };
            depth == 0
        });
        let line_start = prose.rfind("\n{").map_or(0, |at| at + 1);
        let (start, closing) = balanced
            .map(|(at, _)| at)
            .into_iter()
            .chain([line_start])
            .find_map(|at| Some((at, Self::parse(&prose[at..])?)))?;
        prose.truncate(start);
        Some(closing)
    }
}

fn fraction(text: &str) -> Option<f64> {
    let number: f64 = text.trim_end_matches('%').trim().parse().ok()?;
    let number = if text.ends_with('%') || number > 10.0 { number / 100.0 } else { number };
    (0.0..=1.0).contains(&number).then_some(number)
}
