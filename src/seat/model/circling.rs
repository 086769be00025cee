//! Notices a model that says one thing over and over, as it would until its output limit.

use crate::limits::{REPEATED_BYTES, REPEATED_PASSAGE_BYTES, REPEATS};

pub fn is_circling(text: &str) -> bool {
    let text = text.as_bytes();
    let is_repeated = |length: usize| {
        let Some(start) = text.len().checked_sub(REPEATED_BYTES.max(REPEATS * length)) else { return false };
        text[start..].iter().eq(text[start..start + length].iter().cycle().take(text.len() - start))
    };
    // Padding and tables of numbers may well repeat.
    let has_words = |passage: &[u8]| {
        passage.iter().any(u8::is_ascii_whitespace)
            && passage.windows(3).any(|letters| letters.iter().all(u8::is_ascii_alphabetic))
    };
    let shortest = (1..=REPEATED_PASSAGE_BYTES).find(|length| is_repeated(*length));
    shortest.is_some_and(|length| has_words(&text[text.len() - REPEATS * length..]))
}
