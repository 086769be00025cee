//! Phrases that several parts of a verdict share.

use crate::record::{Arbiter, Attack, Record, Scrutiny};
use crate::text::counted;

/// The words follow "it passes your tests".
pub fn in_words(scrutiny: Scrutiny) -> String {
    match scrutiny {
        Scrutiny::Unseen => "; not attacked".into(),
        Scrutiny::NothingShown => "; no attack on it showed anything".into(),
        Scrutiny::Struck => "; the attacks on it were ruled wrong".into(),
        Scrutiny::FoundNothing(seat) => {
            format!("; {seat} looked for a fault and found none that a test shows")
        }
        Scrutiny::Survived(count) => format!(" and survived {}", counted(count, "attack")),
    }
}

/// Why an attack was set aside, as in "T1 does not count. J (ollama:qwen3:8b) ruled that it is wrong.".
pub fn why_it_does_not_count(record: &Record, attack: &Attack) -> String {
    let reason = attack.reason.as_ref().map_or(".".into(), |reason| format!(": {reason}"));
    let by =
        if attack.ruled_by == Some(Arbiter::User) { "You".into() } else { arbiter_in_words(record, attack) };
    format!("{} does not count. {by} ruled that it is {}{reason}", attack.id, attack.status())
}

pub fn arbiter_in_words(record: &Record, attack: &Attack) -> String {
    match attack.ruled_by {
        Some(Arbiter::Judge(seat) | Arbiter::Proposer(seat)) => {
            record.seat(seat).map_or(seat.into(), |info| format!("{seat} ({})", info.name))
        }
        Some(Arbiter::User) => "you".into(),
        Some(Arbiter::Rules) | None => "rdebate".into(),
    }
}
