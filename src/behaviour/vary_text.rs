//! Small edits of a string.

use fastrand::Rng;

use super::hints::InputHints;
use super::program::tokens;

/// What text of any kind may hold, and code often forgets.
const ODD_PIECES: [&str; 44] = [
    " ", " ", "  ", "\n", "\n", "\n\n", "\r\n", "\t", "\"", "'", "\\", "\\\\", "/", ".", ",", ":", ";", "-",
    "_", "+", "=", "&", "%", "#", "?", "*", "$", "!", "@", "|", "<", ">", "(", ")", "[", "]", "0", "1", "00",
    "a", "A", "é", "ß", "😀",
];
const PAIRS: [(&str, &str); 7] =
    [("(", ")"), ("[", "]"), ("{", "}"), ("<", ">"), ("\"", "\""), ("'", "'"), (" ", " ")];
const LONGEST_TEXT: usize = 4000;

pub struct TextVarier<'a> {
    /// The words of the hints, the closest to the change last.
    words: [Vec<&'a str>; 3],
    recorded: &'a [&'a str],
}

impl<'a> TextVarier<'a> {
    pub fn new(hints: &'a InputHints, recorded: &'a [&'a str]) -> Self {
        Self {
            words: hints.words.each_ref().map(|words| words.iter().map(String::as_str).collect()),
            recorded,
        }
    }

    /// A word from in or around the change, if there is one.
    pub fn word(&self, rng: &mut Rng) -> Option<&'a str> {
        let closeness = [0, 1, 1, 2, 2, 2][rng.usize(..6)];
        rng.choice(&self.words[closeness]).copied()
    }

    /// `other` is a text that a test has used in the same way.
    pub fn vary(&self, text: &str, other: Option<&str>, rng: &mut Rng) -> String {
        let own = tokens(text);
        let other = other.or_else(|| rng.choice(self.recorded).copied()).unwrap_or(text);
        let start = match rng.u8(..8) {
            0 => 0,
            1 => own.len(),
            _ => rng.usize(..=own.len()),
        };
        let end = (start + span_length(rng)).min(own.len());
        let (before, span, after) = (own[..start].concat(), own[start..end].concat(), own[end..].concat());
        let piece = match rng.u8(..10) {
            0..4 => self.word(rng).map(str::to_owned),
            4..6 => Some(fragment(other, rng)),
            6 => Some(fragment(text, rng)),
            _ => None,
        };
        let piece = piece.unwrap_or_else(|| ODD_PIECES[rng.usize(..ODD_PIECES.len())].into());
        let (open, close) = PAIRS[rng.usize(..PAIRS.len())];
        let varied = match rng.u8(..32) {
            0..9 => format!("{before}{piece}{span}{after}"),
            9..13 => format!("{before}{piece}{after}"),
            13..16 => format!("{before}{after}"),
            16 => format!("{before}{span}{span}{after}"),
            17 => format!("{before}{open}{span}{close}{after}"),
            18 => format!("{before}{open}{span}{after}{close}"),
            19 => format!("{open}{text}{close}"),
            20 if span.chars().any(char::is_lowercase) => format!("{before}{}{after}", span.to_uppercase()),
            20 => format!("{before}{}{after}", span.to_lowercase()),
            21 => before,
            22 => span + &after,
            23 => before + &tokens(other).into_iter().skip(rng.usize(..=start)).collect::<String>(),
            24 => format!("{before}{other}{span}{after}"),
            25 => format!("{text}{piece}{other}"),
            26 => piece,
            // The same thing in every place, which keeps names that have to match and separators alike.
            27 if !span.is_empty() => text.replace(&span, &piece),
            28 => inside_a_word(text, &piece, rng),
            _ => with_another_number(&own, rng).unwrap_or_else(|| format!("{before}{piece}{span}{after}")),
        };
        if varied.len() > LONGEST_TEXT.max(text.len()) { text.into() } else { varied }
    }
}

/// Mostly one token, and sometimes a phrase.
fn span_length(rng: &mut Rng) -> usize {
    let most = [1, 1, 3, 6, 16][rng.usize(..5)];
    rng.usize(1..=most)
}

fn fragment(text: &str, rng: &mut Rng) -> String {
    let tokens = tokens(text);
    let start = rng.usize(..tokens.len().max(1));
    tokens.into_iter().skip(start).take(span_length(rng)).collect()
}

fn inside_a_word(text: &str, piece: &str, rng: &mut Rng) -> String {
    let (before, after) = text.split_at(text.floor_char_boundary(rng.usize(..=text.len())));
    let mut rest = after.chars();
    if rng.bool() {
        format!("{before}{piece}{after}")
    } else {
        before.chars().chain(rest.by_ref().skip(1)).collect()
    }
}

fn with_another_number(tokens: &[&str], rng: &mut Rng) -> Option<String> {
    let numbers: Vec<_> =
        tokens.iter().enumerate().filter_map(|(at, it)| Some((at, it.parse::<u32>().ok()?))).collect();
    let (at, number) = rng.choice(numbers)?;
    let width = tokens[at].len();
    let number = u64::from(number);
    let other = match rng.u8(..7) {
        0 => "0".repeat(width),
        1 => "9".repeat(width),
        2 => format!("{:0width$}", number + 1),
        3 => format!("{:0width$}", number.saturating_sub(1)),
        4 => format!("0{}", tokens[at]),
        5 => format!("{}{}", tokens[at], rng.u8(..10)),
        _ => rng.u8(..100).to_string(),
    };
    Some([&tokens[..at], &[&*other], &tokens[at + 1..]].concat().concat())
}
