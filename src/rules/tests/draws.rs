use super::example::*;
use crate::problem::Problem;
use crate::record::*;
use crate::rules::draws;

#[test]
fn a_failed_request_ends_the_rounds_draws_unless_it_was_to_revise_a_patch_that_never_passed() {
    let failing =
        || ExampleDebate::of("AJ").proposed('A', "x = 1\n").tried(A1, Column::YourTests, Status::Failed);
    let felled = ExampleDebate::of("AJ")
        .passing('A')
        .attacked('A', Job::Attack(A1))
        .tried(Row::Snapshot, T1, Status::Passed)
        .tried(A1, T1, Status::Failed)
        .moved('J', Job::Rule(T1), Move::Ruling { state: AttackState::Standing, reason: None });
    let count = |debate: &ExampleDebate| draws::fresh(&debate.record, &debate.roster, 0).len();
    for (debate, job, expected) in [
        (failing(), Job::Revise(A1), 1),
        (failing(), Job::Propose { sample: 1 }, 0),
        (felled, Job::Revise(A1), 0),
    ] {
        assert_eq!(count(&debate), 1);
        let end = TurnEnd::Failed { problem: Problem::new("the reply was cut"), is_lasting: false };
        assert_eq!(count(&debate.ended('A', job, end)), expected);
    }
}
