//! Turns the examples in doc comments into attacks, and rules on those attacks.

use bstr::ByteSlice;

use super::changes::changed;
use super::problems::cannot_judge;
use super::test_code::{self, DocumentedFunction};
use crate::limits::ATTACKS_PER_TURN;
use crate::patch::fingerprint;
use crate::problem::Result;
use crate::prompt::Case;
use crate::record::{Attack, AttackState, Candidate, Patch, Status, Trial};
use crate::seat::built_in::{self, Reasons};
use crate::seat::play::Play;
use crate::syntax::Language;
use crate::syntax::examples::{Example, examples};
use crate::syntax::outline::{Definition, DefinitionKind, outline};
use crate::tamper::Guard;
use crate::text::mentions;

/// How many suspects are looked at for examples.
const SUSPECTS: usize = 5;
/// A suspect that is less likely than this beside the first has little to do with the complaint.
const LEAST_WEIGHT: f64 = 0.1;
/// How many of the functions that patches change are looked at.
const CHANGED: usize = 20;

/// Replies with the examples that no `known` attack holds yet, as tests at `paths`.
pub fn attack(
    case: &Case,
    guard: &Guard,
    target: Option<&Candidate>,
    known: &[Attack],
    paths: &[String],
) -> Play {
    let mut subjects = subjects(case, target.map(|target| &target.patch));
    for subject in &mut subjects {
        let all = std::mem::take(&mut subject.examples).into_iter();
        subject.examples =
            all.filter(|example| !known.iter().any(|attack| holds(attack, subject, example))).collect();
    }
    subjects.retain(|subject| test_code::write(case, subject, &subject.examples, "a").is_some());

    let room = ATTACKS_PER_TURN.min(paths.len());
    let mut patch = Patch::default();
    let mut claims = Vec::new();
    let mut names = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        // One test for each example where there is room, so that a wrong one does not take the others with it.
        let is_roomy = patch.files.len() + subject.examples.len() + (subjects.len() - index - 1) <= room;
        let size = if is_roomy && !test_code::is_inline(case, subject) { 1 } else { subject.examples.len() };
        for group in subject.examples.chunks(size) {
            let path = paths[..room].get(patch.files.len());
            let test = path.and_then(|path| test_code::write(case, subject, group, path));
            if let Some(test) =
                test.filter(|test| !test.files.keys().any(|path| patch.files.contains_key(path)))
            {
                patch.files.extend(test.files);
                claims.extend(group.iter().map(|example| example.title.as_str()));
                names.push(subject.function.name.as_str());
            }
        }
    }
    if patch.is_empty() {
        let claim = "The doc comments hold no more examples that can be turned into tests.";
        return built_in::no_objection(claim, Some(claim));
    }
    names.dedup();
    let more = if claims.len() > 3 { format!("; and {} more", claims.len() - 3) } else { String::new() };
    let claim = format!("As documented: {}{more}.", claims[..claims.len().min(3)].join("; "));
    let basis = format!("The doc comment of {}.", names.join(" and of "));
    let prose = format!("These tests are the examples that document {}.", names.join(" and "));
    built_in::attacks(&prose, &patch, target.map(|target| target.id), Reasons { claim, basis }, guard)
}

/// Rules on an attack that the search would itself have written, by whether its function bears on the case.
pub fn rule(
    case: &Case,
    attack: &Attack,
    on_snapshot: Option<&Trial>,
    before_change: Option<Status>,
    felled: &[(Patch, Trial)],
) -> Result<Play> {
    let is_own = |subject: &DocumentedFunction| {
        let group: Vec<Example> =
            subject.examples.iter().filter(|example| holds(attack, subject, example)).cloned().collect();
        let again =
            attack.patch.files.keys().next().and_then(|path| test_code::write(case, subject, &group, path));
        again.is_some_and(|again| fingerprint(&again) == fingerprint(&attack.patch))
    };
    let mut subjects = subjects(case, felled.iter().map(|(patch, _)| patch)).into_iter();
    let subject = subjects
        .find(is_own)
        .ok_or_else(|| cannot_judge("rule on an attack that is not an example from a doc comment"))?;

    let name = &subject.function.name;
    let is_in = |patch: &Patch| {
        changed_by(patch).any(|(path, found)| *path == subject.path && found == subject.function)
    };
    let is_changed = felled.iter().any(|(patch, _)| is_in(patch));
    let is_reviewed = case.change.as_ref().is_some_and(|change| is_in(&change.reversed()));
    let is_named = case.complaint.as_ref().is_some_and(|words| mentions(words, name));
    let is_called = case.suspects.tests.iter().any(|test| {
        let Some((language, file)) = Language::of(&test.path).zip(case.files.read(&test.path)) else {
            return false;
        };
        outline(language, &file.bytes)
            .mentions
            .iter()
            .any(|mention| mention.name == *name && test.bytes.contains(&mention.at))
    });
    let (state, reason) = if on_snapshot.is_some_and(|trial| trial.status == Status::Passed) {
        (AttackState::Standing, "it held before the patch")
    } else if before_change != Some(Status::Passed) && is_older_than_change(case, attack, &subject) {
        (AttackState::Unrelated, "it was there, and failed, before the change")
    } else if is_changed {
        (AttackState::Standing, "the patch changes that function")
    } else if is_reviewed {
        (AttackState::Standing, "the change is to that function")
    } else if is_named {
        (AttackState::Standing, "the complaint names that function")
    } else if is_called && !case.nothing_fails {
        (AttackState::Standing, "the failing test calls that function")
    } else {
        (
            AttackState::Unrelated,
            "it failed before, in a function that neither the patch nor the failing test touches",
        )
    };
    let claim = format!("It is from the doc comment of {name}, and {reason}.");
    Ok(built_in::ruling(attack.id, state, claim))
}

/// Whether the function had all these examples before the change under review.
fn is_older_than_change(case: &Case, attack: &Attack, subject: &DocumentedFunction) -> bool {
    let Some(change) = &case.change else { return false };
    let Some(changed) = change.files.get(&subject.path) else { return true };
    let Some(old) = &changed.before else { return false };
    let functions = outline(subject.language, &old.bytes).definitions;
    let namesakes = functions.iter().filter(|function| function.name == subject.function.name);
    let known: Vec<_> = namesakes.flat_map(|it| examples(subject.language, &old.bytes, it).1).collect();
    let mut tested = subject.examples.iter().filter(|example| holds(attack, subject, example));
    tested.all(|example| known.contains(example))
}

/// Whether `attack` has a test of `example`.
fn holds(attack: &Attack, subject: &DocumentedFunction, example: &Example) -> bool {
    let label = test_code::label(subject, example);
    let mut files = attack.patch.files.values().filter_map(|change| change.after.as_ref());
    files.any(|file| file.bytes.lines().any(|line| line.ends_with(label.as_bytes())))
}

/// The snapshot's definitions that `patch` changes.
fn changed_by(patch: &Patch) -> impl Iterator<Item = (&String, Definition)> {
    let files = patch.files.iter().filter_map(|(path, change)| {
        Some((
            path,
            changed(Language::of(path)?, &change.before.as_ref()?.bytes, &change.after.as_ref()?.bytes),
        ))
    });
    files.flat_map(|(path, found)| found.into_iter().map(move |found| (path, found))).take(CHANGED)
}

/// The functions with examples: those that `patches` change, then the likeliest suspects.
fn subjects<'p>(case: &Case, patches: impl IntoIterator<Item = &'p Patch>) -> Vec<DocumentedFunction> {
    let places = |patch: &Patch| {
        changed_by(patch).map(|(path, found)| (path.clone(), found.bytes)).collect::<Vec<_>>()
    };
    let reviewed = case.change.iter().flat_map(|change| places(&change.reversed()));
    let changed = patches.into_iter().flat_map(places).chain(reviewed);
    let suspects = case.suspects.ranked.iter().zip(&case.suspects.weights).take(SUSPECTS);
    let suspects = suspects
        .filter(|(_, weight)| **weight >= LEAST_WEIGHT)
        .map(|(found, _)| (found.path.clone(), found.bytes.clone()));
    let mut subjects: Vec<DocumentedFunction> = Vec::new();
    for (path, bytes) in changed.chain(suspects) {
        let Some((language, file)) = Language::of(&path).zip(case.files.read(&path)) else { continue };
        let mut definitions = outline(language, &file.bytes).definitions.into_iter();
        let function =
            definitions.find(|found| found.bytes == bytes && found.kind == DefinitionKind::Function);
        if let Some(function) = function
            .filter(|found| !subjects.iter().any(|other| other.path == path && other.function == *found))
        {
            let (signature, examples) = examples(language, &file.bytes, &function);
            subjects.push(DocumentedFunction { path, language, file, function, signature, examples });
        }
    }
    subjects
}
