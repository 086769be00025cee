//! The order and the replies of the search. Real trials are in tests/cli/search.

use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use super::changes::rewritten;
use super::*;
use crate::prompt::{Case, TurnOptions};
use crate::record::{Attack, AttackId, AttackState, Failure, File, Move, Status, TestFiles, Trial};
use crate::reply::Intent;
use crate::suspects::Suspects;
use crate::tamper::Guard;

const CODE: &str = "def is_adult(age):\r\n    \"\"\"is_adult(18) == True\r\n    is_adult(17) => False\"\"\"\r\n    \
                    return helper(age) > 18\r\n\r\n\
                    def helper(age):\r\n    \"\"\"helper(1) == 2\"\"\"\r\n    return age\r\n";

fn trial(status: Status) -> Trial {
    let failures = vec![Failure { test: "test_a.py::test_a".into(), message: String::new() }];
    Trial {
        is_partial: false,
        status,
        passed: 0,
        failures,
        flaky: Vec::new(),
        summary: String::new(),
        output: String::new(),
        millis: 0,
    }
}

fn turn(task: Task) -> Turn {
    let files = TestFiles::new(&[("a.py", CODE), ("test_a.py", "def test_a():\n    assert is_adult(18)\n")]);
    let baseline = trial(Status::Failed);
    let suspects = Suspects::find(&files, &Guard::new("pytest", "", &files), &baseline, &Default::default());
    let (test_command, test_dir) = ("pytest".into(), String::new());
    let case = Case {
        nothing_fails: false,
        change: None,
        files: Arc::new(files),
        root: "/repo".into(),
        complaint: None,
        test_command,
        test_dir,
        setup: None,
        has_given_tests: false,
        runner: Some("pytest"),
        baseline,
        suspects,
        missing: None,
        notes: Vec::new(),
    };
    Turn {
        findings: Vec::new(),
        remarks: Vec::new(),
        case: Arc::new(case),
        task,
        options: TurnOptions::USUAL,
        part: None,
        test_paths: Vec::new(),
        advice: Vec::new(),
        draw: 0,
        planned: Vec::new(),
        unmarked_suspects: Suspects::default(),
        place: 0,
        review: None,
        differences: Vec::new(),
        earlier_draws: 0,
        remembered: Vec::new(),
        pins: Vec::new(),
        steers: Vec::new(),
        vetoes: Vec::new(),
        exchanges: Vec::new(),
    }
}

fn patch_of(play: Play) -> Patch {
    let Intent::Move(Move::Patch(proposal)) = play.reading.intent else {
        panic!("no patch: {}", play.answer.text)
    };
    proposal.whole
}

fn has(patch: &Patch, text: &str) -> bool {
    patch
        .files
        .values()
        .any(|change| String::from_utf8_lossy(&change.after.as_ref().unwrap().bytes).contains(text))
}

fn search() -> Search {
    Search::new(Duration::from_secs(600))
}

#[tokio::test]
async fn the_likeliest_patch_wins_though_another_passes_sooner() {
    let (turn, other_has_passed) = (turn(Task::Propose), Notify::new());
    let screen = async |patch: Patch| {
        if has(&patch, ">= 18") {
            other_has_passed.notified().await;
        } else if has(&patch, "> 17") {
            other_has_passed.notify_one();
        } else {
            return Ok(false);
        }
        Ok(true)
    };
    let reply = search().propose(&turn, 2, screen, &|_| {}).await.unwrap();
    let after = patch_of(reply).files["a.py"].after.clone().unwrap();
    assert_eq!(*after.bytes, *CODE.replace("> 18", ">= 18").as_bytes());
}

#[tokio::test]
async fn a_vetoed_patch_is_not_proposed_again() {
    let mut turn = turn(Task::Propose);
    let screen = async |patch: Patch| Ok(has(&patch, ">= 18") || has(&patch, "> 17"));
    let first = patch_of(search().propose(&turn, 1, screen, &|_| {}).await.unwrap());
    turn.vetoes.push((first, String::new()));
    assert!(has(&patch_of(search().propose(&turn, 1, screen, &|_| {}).await.unwrap()), "> 17"));
}

#[tokio::test]
async fn finding_nothing_says_how_much_was_tried() {
    let tried = Mutex::new(Vec::new());
    let screen = async |patch: Patch| {
        tried.lock().unwrap().push(crate::patch::fingerprint(&patch));
        Ok(false)
    };
    let problem = search().propose(&turn(Task::Propose), 3, screen, &|_| {}).await.err().unwrap().to_string();
    let distinct: std::collections::BTreeSet<_> = tried.lock().unwrap().iter().cloned().collect();
    assert!(
        problem.contains(&format!("tried {} small edits, all that it knows", distinct.len())),
        "{problem}"
    );
    assert!(problem.contains("--seat"));
}

fn attacks(turn: &Turn, known: &[Attack]) -> Vec<Attack> {
    let paths = ["test_1.py", "test_2.py", "test_3.py"].map(String::from);
    let play = attack::attack(&turn.case, &Guard::new("pytest", "", &*turn.case.files), None, known, &paths);
    let tests = match play.reading.intent {
        Intent::Move(Move::NoObjection) => Vec::new(),
        Intent::Move(Move::Attacks(attacks)) => attacks.tests,
        _ => panic!("no attack: {}", play.answer.text),
    };
    let as_attack = |patch| Attack {
        severity: None,
        id: AttackId(1),
        turn: None,
        author: 'B',
        round: 0,
        target: None,
        rival: None,
        claim: None,
        basis: None,
        patch,
        state: AttackState::Standing,
        reason: None,
        ruled_by: None,
        call: None,
        difference: None,
        merged_into: None,
    };
    tests.into_iter().map(as_attack).collect()
}

#[test]
fn each_example_is_an_attack_once() {
    let turn = turn(Task::Propose);
    let first = attacks(&turn, &[]);
    assert_eq!(first.len(), 3);
    assert!(has(&first[1].patch, "self.assertEqual(module.is_adult(17), False)"));
    assert_eq!(attacks(&turn, &first[1..]).len(), 1);
    assert_eq!(attacks(&turn, &first), []);
}

#[test]
fn it_rules_only_on_its_own_examples() {
    let turn = turn(Task::Propose);
    let ruling = |attack: &Attack, status, felled: &[(Patch, Trial)]| {
        let play = attack::rule(&turn.case, attack, Some(&trial(status)), None, felled).ok()?;
        if let Intent::Move(Move::Ruling { state, .. }) = play.reading.intent { Some(state) } else { None }
    };
    let [of_tested, _, of_helper] = &attacks(&turn, &[])[..] else { panic!("three attacks") };
    let file = turn.case.files.read("a.py").unwrap();
    let to_helper = rewritten("a.py", &file, CODE.replace("return age", "return age + 2").into());
    assert_eq!(ruling(of_tested, Status::Failed, &[]).unwrap(), AttackState::Standing);
    assert_eq!(ruling(of_helper, Status::Passed, &[]).unwrap(), AttackState::Standing);
    assert_eq!(
        ruling(of_helper, Status::Failed, &[(to_helper, trial(Status::Failed))]).unwrap(),
        AttackState::Standing
    );
    assert_eq!(ruling(of_helper, Status::Failed, &[]).unwrap(), AttackState::Unrelated);

    let mut imitation = of_tested.clone();
    let test = imitation.patch.files.values_mut().next().unwrap().after.as_mut().unwrap();
    *test = File::new([&test.bytes, &b"assert False\n"[..]].concat(), test.mode);
    assert_eq!(ruling(&imitation, Status::Passed, &[]), None);
}
