//! The default protocol: independent patches, then rounds of attacks and answers.

use std::collections::BTreeSet;

use crate::floor::{Ask, Floor};
use crate::problem::Result;
use crate::record::{Candidate, Role, SeatId};

pub async fn duel(floor: &Floor) -> Result<()> {
    // Each seat proposes on its own, and attacks are written blind, before any patch is seen.
    let patches = floor.seats(Role::Proposer).into_iter().map(Ask::Propose);
    let blind_attacks = floor.seats(Role::Skeptic).into_iter().map(|seat| Ask::Attack(seat, None));
    floor.ask(patches.chain(blind_attacks)).await?;
    floor.try_everything().await?;

    for round in 1..=floor.settings.rounds {
        floor.begin_round(round);

        // Each seat attacks another's surviving candidate, and one looks for an input on which two differ.
        floor.ask(attacks(floor).into_iter().chain(floor.separations())).await?;
        floor.try_everything().await?;
        if !floor.survivors().is_empty() && !floor.is_answer_owed() {
            break;
        }

        // A seat whose candidate fell revises it or disputes the attack.
        let answers = floor.fallen().into_iter().map(|(seat, candidate)| Ask::Answer(seat, candidate));
        let has_moved = floor.ask(answers).await?;
        floor.try_everything().await?;
        if !has_moved {
            break;
        }
    }
    floor.rank_survivors().await
}

/// One survivor for each skeptic that it has not attacked yet, spread so that as many as can be are attacked.
/// A seat attacks a patch that is its own alone only when no one else is left to.
fn attacks(floor: &Floor) -> Vec<Ask> {
    let (skeptics, survivors) = (floor.seats(Role::Skeptic), floor.survivors());
    let attackers = |candidate: &Candidate| -> BTreeSet<SeatId> {
        floor.read(|record| {
            let heard = record.turns.iter().filter(|turn| turn.was_heard()).map(|turn| &turn.key);
            heard
                .filter(|key| key.subject == candidate.id && key.role == Role::Skeptic)
                .map(|key| key.seat)
                .collect()
        })
    };
    let mut targets: Vec<_> = survivors.iter().map(|survivor| (survivor, attackers(survivor))).collect();
    let mut asks = Vec::new();
    for &seat in &skeptics {
        let open = targets.iter_mut().filter(|(target, attackers)| {
            !attackers.contains(&seat) && (target.votes != [seat] || skeptics.len() == 1)
        });
        if let Some((target, attackers)) =
            open.min_by_key(|(target, attackers)| (attackers.len(), target.votes.contains(&seat)))
        {
            attackers.insert(seat);
            asks.push(Ask::Attack(seat, Some(target.id.clone())));
        }
    }
    asks
}
