use super::example::*;
use crate::record::*;
use crate::rules::{Ask, answers, pairing};

#[test]
fn a_seat_attacks_its_own_patch_only_when_it_is_alone() {
    for (debate, expected) in [
        (ExampleDebate::of("AB").passing('A').passing('B'), vec![('A', B1), ('B', A1)]),
        (ExampleDebate::of("AB").passing('A'), vec![('B', A1)]),
        (ExampleDebate::of("A").passing('A'), vec![('A', A1)]),
        (ExampleDebate::of("AB").passing('A').moved('B', Job::Attack(A1), Move::NoObjection), vec![]),
    ] {
        let expected: Vec<_> =
            expected.into_iter().map(|(seat, id)| Ask::new(seat, Job::Attack(id))).collect();
        assert_eq!(pairing::spread_attacks(&debate.record, &debate.roster, &[]), expected);
    }
}

#[test]
fn a_proposer_is_owed_one_answer_to_the_attack_that_felled_it() {
    let felled =
        ExampleDebate::of("AB").passing('A').attacked('B', Job::Attack(A1)).tried(A1, T1, Status::Failed);
    assert_eq!(answers::owed(&felled.record, &felled.roster), [Ask::new('A', Job::Revise(A1))]);
    let answered = felled.ended('A', Job::Revise(A1), TurnEnd::Refused { reason: "no edit".into() });
    assert_eq!(answers::owed(&answered.record, &answered.roster), []);
}

#[test]
fn a_broken_attack_is_mended_once() {
    let broken = ExampleDebate::of("AB").passing('A').attacked('B', Job::Attack(A1));
    let broken =
        broken.tried(Row::Snapshot, T1, Status::BuildError).tried(A1, T1, Status::BuildError).settled();
    assert_eq!(answers::mends(&broken.record), [Ask::new('B', Job::Mend(A1))]);
    assert_eq!(answers::mends(&broken.moved('B', Job::Mend(A1), Move::NoObjection).record), []);
}
