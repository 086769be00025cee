use super::example::*;
use crate::problem::Problem;
use crate::record::AttackState::{Open, Standing, Struck};
use crate::record::Outcome::{Changed, Clean, Faulty, Stopped};
use crate::record::Severity::{High, Low, Medium};
use crate::record::Status::{Failed, Passed};
use crate::record::*;
use crate::rules::arbiters::Arbiters;
use crate::rules::{differences, hearings, shares, user, verdict};

const T2: AttackId = AttackId(2);
const T3: AttackId = AttackId(3);
const REFACTOR: ReviewTerms = ReviewTerms { is_refactor: true, fail_on: Low };
const USUAL: ReviewTerms = ReviewTerms { is_refactor: false, fail_on: Low };

/// A review of a change that passes the user's tests.
fn review(seats: &str, terms: ReviewTerms) -> ExampleDebate {
    let review =
        Review { title: "HEAD".into(), change: adding("it.py", "x = 1\n"), messages: Vec::new(), terms };
    let baseline = Baseline { nothing_fails: true, ..Baseline::default() };
    let debate =
        ExampleDebate::of(seats).after(vec![Event::ChangeEntered(review), Event::Reproduced(baseline)]);
    debate.tried(Row::Snapshot, Column::YourTests, Passed)
}

fn found(number: usize) -> ConfirmedDifference {
    let difference = Difference {
        kind: DifferenceKind::OtherValue,
        place: DifferencePlace { path: "it.py".into(), line: 1, function: "f".into() },
        call: format!("f({number})"),
        before: "0".into(),
        after: "1".into(),
        others: Vec::new(),
    };
    let test =
        adding(&format!("tests/test_r{number}.py"), &format!("def test_a(): assert f({number}) == 0\n"));
    ConfirmedDifference { difference, test, on_old: Trial::new(Passed, ""), on_new: Trial::new(Failed, "") }
}

fn differing(debate: ExampleDebate, count: usize, earlier: &[RememberedRuling]) -> ExampleDebate {
    let found: Vec<_> = (0..count).map(found).collect();
    let events = differences::enter(&debate.record, (Row::BeforeChange, Row::Snapshot), &found, earlier);
    debate.after(events).settled()
}

fn ruling(
    attack: AttackId,
    state: AttackState,
    severity: Option<Severity>,
    same_as: Option<AttackId>,
) -> GradedRuling {
    GradedRuling { attack, state, reason: None, severity, same_as }
}

/// A skeptic has no objection, and a judge gives `rulings` on three differences.
fn judged(terms: ReviewTerms, rulings: Vec<GradedRuling>) -> ExampleDebate {
    let debate = differing(review("AJ", terms), 3, &[]).moved('A', Job::AttackChange, Move::NoObjection);
    debate.moved('J', Job::RuleOnAll(vec![T1, T2, T3]), Move::Rulings(rulings))
}

fn by_user(debate: ExampleDebate, state: AttackState) -> ExampleDebate {
    let events = user::rule(&debate.record, T1, state, None).unwrap();
    debate.after(events)
}

/// A skeptic's test that passes on the old code and fails on the new.
fn supplied(terms: ReviewTerms, call: Option<&str>) -> ExampleDebate {
    let each = vec![TestClaim { call: call.map(String::from), ..TestClaim::default() }];
    let attacks = Attacks { tests: vec![found(0).test], each, ..Attacks::default() };
    let debate = review("AJ", terms).moved('A', Job::AttackChange, Move::Attacks(attacks));
    debate.tried(Row::Snapshot, T1, Failed).tried(Row::BeforeChange, T1, Passed).settled()
}

#[test]
fn a_difference_is_a_fault_only_once_someone_has_said_so() {
    let alone = |terms| differing(review("", terms), 1, &[]);
    let meant = || [T1, T2, T3].map(|id| ruling(id, Struck, None, None)).to_vec();
    let graded = |fail_on, grade| {
        judged(
            ReviewTerms { fail_on, ..USUAL },
            [vec![ruling(T1, Standing, grade, None)], meant()[1..].to_vec()].concat(),
        )
    };
    let down = TurnEnd::Failed { problem: Problem::new("down"), is_lasting: true };
    let untested = review("", USUAL).tried(Row::Snapshot, Column::YourTests, Status::NotRun);
    for (name, debate, outcome) in [
        ("no difference", review("", USUAL), Clean),
        ("nothing has run", untested, Stopped),
        ("no one to rule", alone(USUAL), Changed),
        ("a refactoring", alone(REFACTOR), Faulty),
        ("the user: meant", by_user(alone(USUAL), Struck), Clean),
        ("the user: meant, in a refactoring", by_user(alone(REFACTOR), Struck), Clean),
        ("the user: a fault", by_user(alone(USUAL), Standing), Faulty),
        ("the judge: all meant", judged(USUAL, meant()), Clean),
        ("the judge passes one over", judged(USUAL, meant()[1..].into()), Changed),
        ("the judge cannot excuse a refactoring", judged(REFACTOR, meant()), Faulty),
        ("too slight", graded(High, Some(Medium)), Changed),
        ("grave enough", graded(Medium, Some(Medium)), Faulty),
        ("not graded", graded(High, None), Faulty),
        (
            "the skeptic is down",
            differing(review("A", USUAL), 1, &[]).ended('A', Job::AttackChange, down),
            Stopped,
        ),
        ("a seat's call", supplied(USUAL, Some("f(0)")), Changed),
        ("a seat's call, in a refactoring", supplied(REFACTOR, Some("f(0)")), Faulty),
        ("a seat's finding", supplied(USUAL, None), Faulty),
    ] {
        assert_eq!(verdict::decide(&debate.record, None).outcome, outcome, "{name}");
    }
}

#[test]
fn a_difference_is_entered_once_and_as_the_user_ruled_on_that_very_call() {
    let earlier = |number, ruling| RememberedRuling {
        path: "it.py".into(),
        examples: found(number).difference.examples(),
        ruling,
    };
    let mut other_result = earlier(2, DifferenceRuling::Meant);
    other_result.examples[0].after = "2".into();
    let earlier = [earlier(0, DifferenceRuling::Meant), earlier(1, DifferenceRuling::Fault), other_result];
    let record = differing(differing(review("", USUAL), 3, &earlier), 3, &earlier).record;
    let entered: Vec<_> = record.differences().iter().map(|(attack, it)| (&*it.call, attack.state)).collect();
    assert_eq!(entered, [("f(1)", Standing), ("f(2)", Open)]);
}

#[test]
fn findings_with_one_cause_are_merged_and_the_gravest_comes_first() {
    for (same_as, expected) in [
        ([None, None, None], "T3 T2 T1"),
        ([None, Some(T1), Some(T2)], "T3+T2+T1"),
        ([Some(T2), Some(T1), Some(AttackId(9))], "T3 T2+T1"),
    ] {
        let grades = [(T1, Low), (T2, Medium), (T3, High)].into_iter().zip(same_as);
        let record = judged(
            USUAL,
            grades.map(|((id, grade), same)| ruling(id, Standing, Some(grade), same)).collect(),
        )
        .record;
        let cause = |(first, others): (&Attack, Vec<&Attack>)| {
            others.iter().fold(first.id.to_string(), |ids, it| format!("{ids}+{}", it.id))
        };
        assert_eq!(Vec::from_iter(record.merged_findings().into_iter().map(cause)).join(" "), expected);
    }
}

#[test]
fn findings_share_a_hearing_and_two_judges_are_combined_test_by_test() {
    let debate = differing(review("AJ", USUAL), 2, &[]);
    let job = Job::RuleOnAll(vec![T1, T2]);
    assert_eq!(
        hearings::hearings(&debate.record, &debate.roster, &[T1, T2]),
        [(Arbiters::Weighed(vec!['J']), job.clone())]
    );

    let key = |seat| TurnKey { round: 0, seat, job: job.clone(), exchange: 0 };
    let said = |second| Move::Rulings(vec![ruling(T1, Standing, None, None), ruling(T2, second, None, None)]);
    let moves = vec![(key('A'), said(Struck)), (key('J'), said(Standing))];
    assert_eq!(
        hearings::carried(&debate.record, &Arbiters::Weighed(vec!['A', 'J']), moves),
        [
            (key('A'), Move::Rulings(vec![ruling(T1, Standing, None, None)])),
            (key('J'), Move::Rulings(Vec::new()))
        ]
    );
}

#[test]
fn a_long_change_is_clean_only_once_each_share_has_been_seen() {
    let share = |part| Job::AttackShare { part, of: 2 };
    let half = review("A", USUAL).moved('A', share(1), Move::NoObjection);
    assert_eq!(
        verdict::decide(&half.record, None).problem.unwrap().cause,
        "no skeptic had its say on part 2 of 2 of the change"
    );
    assert_eq!(
        Vec::from_iter(shares::attacks(&half.record, 'A', 2).into_iter().map(|ask| ask.job)),
        [share(2)]
    );
    assert_eq!(verdict::decide(&half.moved('A', share(2), Move::NoObjection).record, None).outcome, Clean);
}

#[test]
fn a_difference_of_a_survivor_blocks_nothing_until_it_is_ruled_a_fault() {
    let debate =
        ExampleDebate::of("AB").passing('A').moved('B', Job::Attack(A1), Move::NoObjection).closed(A1);
    let events = differences::enter(&debate.record, (Row::Snapshot, A1.into()), &[found(0)], &[]);
    let debate = debate.after(events).settled();
    let verdict = verdict::decide(&debate.record, None);
    assert_eq!(verdict.outcome, Outcome::Fixed);
    assert!(verdict.caveats.concat().contains("T1: f(0)  was 0  now 1"), "{:?}", verdict.caveats);
    assert_eq!(verdict::decide(&by_user(debate, Standing).record, None).outcome, Outcome::Contested);
}
