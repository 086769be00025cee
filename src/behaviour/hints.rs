//! The literals and names in and around a change, which are likely to matter in its inputs.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::program::{Term, TermKind};
use crate::secrets::Secrets;
use crate::syntax::nodes::text_of;

/// A longer string is a message or a pattern, and is of use only in pieces.
const LONGEST_WORD: usize = 24;

/// How close code is to the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    SameFile,
    SameFunction,
    Changed,
}

#[derive(Default)]
pub struct InputHints {
    /// For each [`Closeness`], the strings and their pieces.
    pub words: [BTreeSet<String>; 3],
    /// The numbers in changed functions.
    pub numbers: BTreeSet<i64>,
    /// The identifiers on changed lines.
    pub names: BTreeSet<String>,
    /// `None`, `null` or `undefined`, if a changed line has it.
    pub nothings: BTreeSet<Term>,
}

impl InputHints {
    /// Forgets the words that `source` has only inside a secret.
    pub fn forget_secrets(&mut self, source: &str, secrets: &Secrets) {
        let masked = secrets.mask(source);
        for words in self.words.iter_mut().filter(|_| masked != source) {
            words.retain(|word| masked.contains(word) || !source.contains(word));
        }
    }

    pub fn note(&mut self, node: Node, source: &[u8], closeness: Closeness) {
        let text = || text_of(node, source);
        match (node.kind(), closeness) {
            ("string" | "template_string", _) if node.is_named() => {
                let text = text();
                let inner = text.trim_start_matches(char::is_alphabetic);
                let quote = if inner.len() >= 6 && (inner.starts_with("\"\"\"") || inner.starts_with("'''")) {
                    3
                } else {
                    1
                };
                let inner = inner.get(quote..inner.len().saturating_sub(quote)).unwrap_or_default();
                self.words[closeness as usize].extend(pieces(inner));
            }
            ("regex_pattern", _) => self.words[closeness as usize].extend(pieces(&text())),
            ("integer" | "number", Closeness::SameFunction | Closeness::Changed) => {
                self.numbers.extend(text().replace('_', "").parse::<i32>().map(i64::from));
            }
            ("identifier" | "property_identifier", Closeness::Changed) => _ = self.names.insert(text()),
            ("none" | "null" | "undefined", Closeness::Changed) => {
                self.nothings.insert(Term::leaf(TermKind::Nothing, text()));
            }
            _ => {}
        }
    }
}

/// A literal's value, what it would match between the signs of a regular expression, and its punctuation.
fn pieces(literal: &str) -> Vec<String> {
    let mut whole = String::new();
    let mut found = vec![String::new()];
    let mut rest = literal.chars();
    while let Some(c) = rest.next() {
        let value = if c == '\\' { unescaped(&mut rest) } else { c };
        whole.push(value);
        match found.last_mut() {
            Some(piece) if !"()[]{}|*+?^$".contains(c) => piece.push(value),
            _ => found.push(String::new()),
        }
    }
    found.extend(whole.chars().filter(|c| !c.is_alphanumeric()).map(String::from));
    found.push(whole);
    found.retain(|piece| (1..=LONGEST_WORD).contains(&piece.len()) && piece.matches(' ').count() < 3);
    found
}

/// What follows a backslash. For a class of characters, it is one of them.
fn unescaped(rest: &mut std::str::Chars) -> char {
    match rest.next().unwrap_or('\\') {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        's' => ' ',
        'd' => '7',
        letter @ ('x' | 'u') => {
            let digits: String = rest.take(if letter == 'x' { 2 } else { 4 }).collect();
            u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32).unwrap_or(letter)
        }
        other => other,
    }
}
