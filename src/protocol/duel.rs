//! The default protocol: independent patches, attacks on those that pass, and more tries only while none survives.

use async_trait::async_trait;

use super::entry::ProtocolEntry;
use crate::engine::{Debate, Protocol, Separation};
use crate::problem::Result;
use crate::prompt::TurnOptions;
use crate::record::Job;
use crate::rules::{answers, draws, pairing};

pub const ENTRY: ProtocolEntry = ProtocolEntry {
    name: "duel",
    about: "Each seat patches on its own, and what passes is attacked.",
    options: &["blind"],
    create: |options| Box::new(Duel { opens_blind: options.contains(&"blind") }),
};

#[derive(Default)]
pub struct Duel {
    /// Whether models write attacks before they have seen any patch.
    opens_blind: bool,
}

#[async_trait(?Send)]
impl Protocol for Duel {
    fn attacks(&self) -> bool {
        true
    }

    async fn run(&self, debate: &Debate) -> Result<()> {
        // The built-in seats cost nothing, so they always open with their tests.
        let mut blind = debate.for_each_seat(&Job::AttackBlind);
        blind
            .retain(|ask| self.opens_blind || debate.consult(|_, roster| pairing::is_free(roster, ask.seat)));
        debate.ask_and_try([debate.for_each_seat(&Job::PROPOSE), blind].concat()).await?;

        for round in 1..=debate.rounds() {
            debate.begin_round(round);
            debate.attack_survivors(Separation::OfTheBestTwo).await?;
            if debate.consult(answers::is_settled) {
                break;
            }

            // A seat whose candidate fell revises it or disputes the attack. While none survives, new ones are drawn.
            let options = TurnOptions { ends_on_repeat: true, ..TurnOptions::USUAL };
            let mut has_hope =
                debate.ask_with(options, debate.consult(draws::revisions_worth_asking)).await?;
            debate.try_everything().await?;
            for wave in 0.. {
                let fresh = debate.consult(|record, roster| draws::fresh(record, roster, wave));
                if fresh.is_empty() {
                    break;
                }
                // Draws are independent, so one that brings nothing says little about the next.
                has_hope = true;
                debate.ask_with(TurnOptions { tries: 1, ..options }, fresh).await?;
                debate.try_everything().await?;
            }
            if !has_hope {
                break;
            }
        }
        debate.rank_survivors().await
    }
}
