//! Which trials the matrix needs: every candidate against the user's tests, and those that pass against every attack.

use std::cmp::Reverse;

use crate::record::{Attack, AttackState, Cell, Column, DIFFERENCE_AUTHOR, Record, Row};

/// Trials start in this order, so the likeliest leaders come first.
pub fn missing_cells(record: &Record) -> Vec<Cell> {
    let mut candidates: Vec<_> =
        record.candidates.iter().filter(|candidate| candidate.veto.is_none()).collect();
    candidates.sort_by_key(|candidate| {
        (Reverse(candidate.votes.len()), candidate.size.added + candidate.size.removed)
    });
    let attacks: Vec<_> = record.attacks.iter().filter(|attack| needs_trials(record, attack)).collect();

    let mut cells: Vec<_> =
        candidates.iter().map(|candidate| Cell::new(candidate.id, Column::YourTests)).collect();
    let passing = candidates.iter().filter(|candidate| record.passes(candidate));
    for row in passing.map(|candidate| Row::Candidate(candidate.id)).chain([Row::Snapshot]) {
        cells.extend(attacks.iter().map(|attack| Cell::new(row, attack.id)));
    }
    if record.review.is_some() {
        let findings = attacks.iter().filter(|attack| record.is_exposed_by(attack));
        cells.extend(findings.map(|attack| Cell::new(Row::BeforeChange, attack.id)));
    }
    cells.retain(|cell| !record.matrix.contains_key(cell) && !record.running.contains(cell));
    cells
}

/// An open difference of rdebate's own comes with its two trials. A fix for a review meets it too, as its test may be kept.
fn needs_trials(record: &Record, attack: &Attack) -> bool {
    match attack.state {
        AttackState::Struck => false,
        AttackState::Open if attack.author == DIFFERENCE_AUTHOR => {
            record.review.is_some() && attack.old_tests().is_none()
        }
        _ => true,
    }
}
