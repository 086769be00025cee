//! What is the same under every protocol: a debate with no failing test has to find its fault first, a review has
//! its own order of turns, and so has a round that is added after the end.

use async_trait::async_trait;

use super::duel::Duel;
use crate::engine::{Debate, Protocol};
use crate::limits::NAMED_SEATS;
use crate::problem::Result;
use crate::record::{DIFFERENCE_AUTHOR, Job, Part, Record, Role, Row, Scrutiny};
use crate::rules::{Ask, pairing};

/// Runs the protocol that the user chose once there is a fault for it to fix.
pub struct FromTheFault(pub Box<dyn Protocol>);

#[async_trait(?Send)]
impl Protocol for FromTheFault {
    fn parts(&self, debaters: usize, languages: &[String]) -> Vec<Part> {
        self.0.parts(debaters, languages)
    }

    fn most_rounds(&self) -> Option<u32> {
        self.0.most_rounds()
    }

    fn attacks(&self) -> bool {
        self.0.attacks()
    }

    async fn run(&self, debate: &Debate) -> Result<()> {
        let has_given_tests = debate.case().has_given_tests;
        if has_given_tests && (debate.case().nothing_fails || debate.case().change.is_some()) {
            debate.try_everything().await?;
        }
        if debate.case().change.is_some() {
            return review(debate).await;
        }
        let is_shown = !debate.case().nothing_fails
            || (has_given_tests && debate.read(Record::has_fault))
            || (debate.case().complaint.is_some() && expose(debate).await?);
        if !is_shown {
            return Ok(());
        }
        // With no seats, all that is left of any protocol is the trial of the patches given.
        if debate.rounds() == 0 {
            return Duel::default().run(debate).await;
        }
        self.0.run(debate).await
    }

    async fn another_round(&self, debate: &Debate) -> Result<()> {
        if !debate.read(Record::has_fault) {
            ask_skeptics(debate).await?;
        }
        if debate.read(Record::has_fault) {
            ask_for_fixes(debate).await?;
        }
        Ok(())
    }
}

async fn review(debate: &Debate) -> Result<()> {
    expose(debate).await?;

    // The defence fixes what was found, or disputes it.
    for round in 1..=debate.rounds() {
        if !debate.read(Record::has_fault) || debate.has_survivor() {
            break;
        }
        debate.begin_round(round);
        if !ask_for_fixes(debate).await? {
            break;
        }
    }
    debate.rank_survivors().await
}

/// Unless a patch survives, each proposer gives one or answers for its last. Returns whether that brought anything new.
async fn ask_for_fixes(debate: &Debate) -> Result<bool> {
    let mut proposers = if debate.has_survivor() { Vec::new() } else { debate.seats(Role::Proposer) };
    // The way to undo a difference is in the old code, which the search's small edits know nothing of.
    proposers
        .retain(|seat| debate.read(|record| !(record.is_built_in(*seat) && has_only_differences(record))));
    debate
        .ask_and_try(proposers.into_iter().map(|seat| Ask::new(seat, Job::patch(debate.latest_of(seat)))))
        .await
}

fn has_only_differences(record: &Record) -> bool {
    record.nothing_fails() && record.findings().iter().all(|finding| finding.author == DIFFERENCE_AUTHOR)
}

/// The skeptics attack the code as it is, until it fails a test that the judge lets stand or they have no more.
/// Returns whether there is something to fix.
async fn expose(debate: &Debate) -> Result<bool> {
    let is_review = debate.case().change.is_some();
    for _ in 0..debate.rounds() {
        let mut is_news = ask_skeptics(debate).await?;
        // A complaint goes to one skeptic at a time, and to each before it is given up.
        for _ in 1..=NAMED_SEATS {
            if is_review || debate.read(Record::has_fault) || !debate.consult(pairing::has_unasked_reproducer)
            {
                break;
            }
            is_news |= ask_skeptics(debate).await?;
        }
        if !is_news || debate.read(Record::has_fault) {
            return Ok(debate.read(Record::has_fault));
        }
    }
    // The turns are used up, but the last one's author has yet to hear why its test showed nothing.
    if debate.read(|record| record.scrutiny(Row::Snapshot) == Scrutiny::NothingShown) {
        ask_skeptics(debate).await?;
    }
    Ok(debate.read(Record::has_fault))
}

/// Returns whether the skeptics brought a new attack.
async fn ask_skeptics(debate: &Debate) -> Result<bool> {
    let is_review = debate.case().change.is_some();
    debate
        .ask_and_try(if is_review {
            debate.attacks_on_change()
        } else {
            debate.consult(pairing::reproducers)
        })
        .await
}
