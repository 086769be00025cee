//! What a complaint points at when no test fails. Its words are then all that there is, and most of them are prose.

use std::collections::{BTreeMap, BTreeSet};

use super::index::Index;
use super::words::identifiers;
use crate::text::decode;

/// The weight of a member of a type that is named. The users of a name share as much among them.
const NEAR_A_NAME: f64 = 0.5;

/// The words that are spelt as code is, or stand where code would.
pub fn names_in(complaint: &str) -> BTreeSet<String> {
    let text = complaint.as_bytes();
    let is_code = |(at, word): &(usize, &[u8])| {
        let before = &text[..*at];
        let after = &text[at + word.len()..];
        let starts_sentence = before.trim_ascii_end().last().is_none_or(|last| b".!?".contains(last))
            || before.ends_with(b"\n");
        word.contains(&b'_')
            || word[usize::from(starts_sentence)..].iter().any(u8::is_ascii_uppercase)
            || before.ends_with(b"`")
            || before.ends_with(b".")
            || before.ends_with(b"::")
            || after.starts_with(b"(")
    };
    identifiers(text).filter(is_code).map(|(_, word)| decode(word).into()).collect()
}

/// The weight of each member of a type that is named, and of each unit that uses a name.
pub fn around(index: &Index, names: &BTreeSet<String>) -> BTreeMap<usize, f64> {
    let mut weights = BTreeMap::new();
    let mut users = BTreeMap::<&String, BTreeSet<usize>>::new();
    for unit in (0..index.units.len()).filter(|unit| !index.is_test(*unit)) {
        let definition = &index.units[unit].definition;
        if definition.owner.as_ref().is_some_and(|owner| names.contains(owner)) {
            weights.insert(unit, NEAR_A_NAME);
        }
        for mention in index.source_of(unit).mentions(definition.start..definition.head_end) {
            if let Some(name) = names.get(&mention.name) {
                users.entry(name).or_default().insert(unit);
            }
        }
    }
    for units in users.values() {
        for unit in units {
            *weights.entry(*unit).or_default() += NEAR_A_NAME / units.len() as f64;
        }
    }
    weights
}

#[test]
fn code_is_told_from_prose() {
    let names = names_in(
        "Dumping a list through a Boolean field with `load` fails. See ctx.invoke, quote() and a_b\nThen",
    );
    assert_eq!(Vec::from_iter(names), ["Boolean", "a_b", "invoke", "load", "quote"]);
}
