//! The outcome where the skeptics have to show the fault first: a review, or a complaint in words alone.

use super::review;
use super::silence::every_skeptic_failed;
use crate::problem::Problem;
use crate::record::{Outcome, Record, Status, Verdict};

/// The verdict without its caveats. This is `None` where the verdict is that of any debate.
pub fn verdict(record: &Record) -> Option<Verdict> {
    let findings = record.findings();
    let survivor = record.leader().filter(|leader| record.survives(leader));
    let fix = survivor.filter(|leader| {
        findings.iter().all(|attack| record.status(leader.id, attack.id) == Some(Status::Passed))
    });
    if record.review.is_some() {
        return Some(review::verdict(record, fix));
    } else if !record.has_fault() {
        return Some(complaint_not_shown(record));
    }
    // A flaky attack fells no one, but neither does it show that the bug is gone.
    let leader = survivor.filter(|_| fix.is_none())?;
    let summary = format!("{} passes the test that shows the bug only at times", leader.id);
    Some(Verdict { leader: Some(leader.id), ..Verdict::new(Outcome::Contested, summary, None) })
}

fn complaint_not_shown(record: &Record) -> Verdict {
    let was_no_seat_asked =
        record.turns.is_empty() && record.opening.as_ref().is_some_and(|it| it.terms.has_diffs());
    let summary = match record.attacks.len() {
        0 if was_no_seat_asked => "Nothing fails without a patch".into(),
        count if was_no_seat_asked => {
            format!("Your tests pass, and none that you gave shows a fault ({count} tried)")
        }
        0 => "Your tests pass, and no seat wrote one for the complaint".into(),
        count => format!("Your tests pass, and no test written for the complaint shows it ({count} tried)"),
    };
    if let Some(problem) = every_skeptic_failed(record) {
        return Verdict::new(Outcome::Stopped, summary, Some(problem));
    }
    let problem = if record.has_reviewer() || was_no_seat_asked {
        Problem::new("a debate needs a failing test")
            .hint("say which input gives what, and what it should give, or paste the traceback")
    } else {
        Problem::new("it takes a model to write a test from words, and none is seated")
            .hint("add one with --seat, or write a test that fails and start again")
    };
    Verdict::new(Outcome::NotReproduced, summary, Some(problem))
}
