//! Personas or specialists propose at once, attack, talk, revise and vote.

use async_trait::async_trait;

use super::entry::ProtocolEntry;
use crate::engine::{Debate, Protocol, Separation};
use crate::limits::NAMED_SEATS;
use crate::problem::Result;
use crate::record::{CandidateId, Job, Part, Role, SeatId, best_by};
use crate::rules::{Ask, answers, pairing};

const PERSONAS: [Part; 3] = [Part::Quick, Part::Thorough, Part::Unconventional];

pub const ENTRY: ProtocolEntry = ProtocolEntry {
    name: "panel",
    about: "Three or more propose, attack, revise and vote.",
    options: &["specialists", "pairs"],
    create: |options| {
        Box::new(PanelDebate {
            of_specialists: options.contains(&"specialists"),
            in_pairs: options.contains(&"pairs"),
        })
    },
};

struct PanelDebate {
    /// Whether each seat knows one language of the case, in the place of a persona.
    of_specialists: bool,
    /// Whether the seats talk in pairs, and not through a moderator.
    in_pairs: bool,
}

#[async_trait(?Send)]
impl Protocol for PanelDebate {
    fn parts(&self, debaters: usize, languages: &[String]) -> Vec<Part> {
        if self.of_specialists && !languages.is_empty() {
            let specialists = languages.iter().cloned().map(Part::Specialist).cycle();
            return specialists.take(languages.len().clamp(2, NAMED_SEATS)).collect();
        }
        PERSONAS.into_iter().cycle().take(debaters.max(PERSONAS.len())).collect()
    }

    fn attacks(&self) -> bool {
        true
    }

    async fn run(&self, debate: &Debate) -> Result<()> {
        debate.ask_and_try(debate.for_each_seat(&Job::PROPOSE)).await?;

        for round in 1..=debate.rounds() {
            debate.begin_round(round);
            let aims = partners_patches(debate);
            if self.in_pairs {
                let attacks =
                    debate.consult(|record, roster| pairing::aimed_attacks(record, roster, aims.clone()));
                debate.ask_and_try(attacks).await?;
            } else {
                debate.attack_survivors(Separation::None).await?;
            }
            if debate.consult(answers::is_settled) || debate.consult(answers::revisions).is_empty() {
                break;
            }

            debate
                .ask(if self.in_pairs { reviews_of_the_fallen(debate, aims) } else { moderation(debate) })
                .await?;
            if !debate.hear_answers().await? {
                break;
            }
        }
        debate.rank_survivors().await
    }
}

/// Each seat, with the latest candidate of its partner.
fn partners_patches(debate: &Debate) -> Vec<(SeatId, CandidateId)> {
    let pairs = debate.consult(pairing::partners).into_iter();
    pairs.filter_map(|(seat, partner)| Some((seat, debate.latest_of(partner)?))).collect()
}

fn reviews_of_the_fallen(debate: &Debate, aims: Vec<(SeatId, CandidateId)>) -> Vec<Ask> {
    let fallen = aims.into_iter().filter(|(_, patch)| !debate.survives(*patch));
    fallen.map(|(seat, patch)| Ask::new(seat, Job::Review(patch))).collect()
}

/// The best judge moderates. A judge of its own comes last among the seats, and goes before its equals.
fn moderation(debate: &Debate) -> Vec<Ask> {
    let judges = debate.seats(Role::Judge).into_iter().rev();
    let moderator = best_by(judges, |seat| debate.read(|record| record.ability(*seat, Role::Judge).rating));
    moderator.map(|seat| Ask::new(seat, Job::Moderate)).into_iter().collect()
}
