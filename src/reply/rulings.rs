//! A judge's rulings on several tests at once.

use std::sync::LazyLock;

use regex::Regex;

use super::closing::ClosingBlock;
use crate::record::{AttackId, AttackState, GradedRuling};
use crate::text::pattern;

pub fn state_named(word: &str) -> Option<AttackState> {
    match &*word.trim().to_lowercase() {
        "stands" | "standing" | "fault" => Some(AttackState::Standing),
        "struck" | "meant" => Some(AttackState::Struck),
        "unrelated" => Some(AttackState::Unrelated),
        _ => None,
    }
}

/// The rulings on those of the `asked` that a reply speaks of: in its closing block, or else in lines such as
/// "T2: stands, high". Of two on one test, the later counts. A block with one ruling and no test is about them all.
pub fn read(asked: &[AttackId], closing: &ClosingBlock, prose: &str) -> Vec<GradedRuling> {
    let mut given: Vec<_> =
        closing.items.iter().filter_map(|item| of_block(item, named_test(item)?)).collect();
    if closing.items.is_empty() {
        let about = named_test(closing).map_or(asked.to_vec(), |only| vec![only]);
        given.extend(about.into_iter().filter_map(|attack| of_block(closing, attack)));
    }
    if given.is_empty() {
        given.extend(prose.lines().filter_map(of_line));
    }
    asked.iter().filter_map(|id| given.iter().rfind(|ruling| ruling.attack == *id).cloned()).collect()
}

fn named_test(block: &ClosingBlock) -> Option<AttackId> {
    block.test.as_ref().or(block.target.as_ref())?.parse().ok()
}

fn of_block(block: &ClosingBlock, attack: AttackId) -> Option<GradedRuling> {
    Some(GradedRuling {
        attack,
        state: state_named(block.ruling.as_ref()?)?,
        reason: block.claim.clone(),
        severity: block.severity,
        same_as: block.same_as.as_ref().and_then(|id| id.parse().ok()),
    })
}

fn of_line(line: &str) -> Option<GradedRuling> {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^\W*(T[0-9]+)\W+(\w+)\W*(high|medium|low)?\W*$"));
    let found = LINE.captures(line)?;
    let severity =
        found.get(3).and_then(|word| serde_json::from_value(word.as_str().to_lowercase().into()).ok());
    Some(GradedRuling {
        attack: found[1].parse().ok()?,
        state: state_named(&found[2])?,
        reason: None,
        severity,
        same_as: None,
    })
}

#[test]
fn rulings_are_read_from_a_list_from_one_block_or_from_lines() {
    let list = r#"{"rulings": [{"test": "t1", "ruling": "Stands", "severity": "LOW", "same_as": "T2"},
        {"test": "T2", "ruling": "meant"}, {"test": "T9", "ruling": "stands"}, {"ruling": "stands"}]}"#;
    for (reply, expected) in [
        (list, "T1 standing Some(Low) Some(AttackId(2)), T2 struck None None"),
        (r#"{"ruling": "struck"}"#, "T1 struck None None, T2 struck None None"),
        (r#"{"ruling": "stands", "target": "T2"}"#, "T2 standing None None"),
        (
            "- **T2**: stands (high)\r\nT1: stands\r\nT1: struck.",
            "T1 struck None None, T2 standing Some(High) None",
        ),
        ("T1 stands only if the list may be empty.\nstands", ""),
        (r#"{"rulings": [{"test": "T1", "ruling": "stands, struck or unrelated"}]}"#, ""),
    ] {
        let reply = super::Reply::parse(reply).unwrap();
        let rulings = read(&[AttackId(1), AttackId(2)], &reply.closing.unwrap_or_default(), &reply.prose);
        let told =
            rulings.iter().map(|it| format!("{} {} {:?} {:?}", it.attack, it.state, it.severity, it.same_as));
        assert_eq!(told.collect::<Vec<_>>().join(", "), expected);
    }
}
