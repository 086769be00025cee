//! A program on which the two versions disagree, and what may tell its cause.

use super::change::ProbedChange;
use super::hints::Closeness;
use super::outcome::{CallEnding, CallOutcome, ValueView};
use super::program::{CallProgram, HOLE};
use crate::record::DifferenceKind;

/// A call that now hangs must have been at least this quick, or it may only have been slow on both.
const QUICK_SECONDS: f64 = 0.02;

#[derive(Clone, Debug)]
pub struct Divergence {
    pub program: CallProgram,
    pub outcomes: [CallOutcome; 2],
    /// For another value, the view in which it differs: old and new.
    pub views: Option<[ValueView; 2]>,
    pub cause: LikelyCause,
    pub shape: EditShape,
    pub lineage: Lineage,
}

/// Differences with the same cause are alike in this. The reverse need not hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LikelyCause {
    pub kind: DifferenceKind,
    /// The gist of what each version throws.
    pub errors: [String; 2],
    /// The probes on changed statements that ran.
    pub changed_hits: Vec<usize>,
}

/// The kinds of character that the new value has fewer of, and more of, as sets of bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EditShape {
    fewer: u128,
    more: u128,
}

/// Where a program came from, the least suspicious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lineage {
    /// A test makes this very call.
    Recorded,
    VariedFromDiffering,
    VariedFromAgreeing,
}

impl Divergence {
    /// With a `form`, only that view of the results is compared.
    pub fn find(
        program: &CallProgram,
        outcomes: &[CallOutcome; 2],
        form: Option<&str>,
        lineage: Lineage,
        change: &ProbedChange,
    ) -> Option<Self> {
        let [old, new] = outcomes;
        let mut views = None;
        let kind = match (&old.ending, &new.ending) {
            (CallEnding::Returned(before), CallEnding::Returned(after)) => {
                views = Some(differing_view(before, after, form)?);
                DifferenceKind::OtherValue
            }
            (CallEnding::Returned(_), CallEnding::Threw(_)) => DifferenceKind::NowThrows,
            (CallEnding::Returned(_), CallEnding::Hung) if old.seconds < QUICK_SECONDS => {
                DifferenceKind::NowHangs
            }
            // No one relies on how a misuse fails, and most are calls of something that is new.
            (CallEnding::Threw(error), _) if error.is_misuse || error.is_outside => return None,
            (CallEnding::Threw(_), CallEnding::Returned(_)) => DifferenceKind::NoLongerThrows,
            (CallEnding::Threw(before), CallEnding::Threw(after)) => {
                let is_caught_alike =
                    before.class().is_empty() || after.classes.iter().any(|it| it == before.class());
                (!is_caught_alike).then_some(DifferenceKind::OtherError)?
            }
            _ => return None,
        };
        let is_changed = |hit: &usize| change.closeness(&[*hit]) == Some(Closeness::Changed);
        let cause = LikelyCause {
            kind,
            errors: outcomes.each_ref().map(|outcome| match &outcome.ending {
                CallEnding::Threw(error) => error.gist(),
                _ => String::new(),
            }),
            changed_hits: old.hits.iter().chain(&new.hits).copied().filter(is_changed).collect(),
        };
        let shape = views.as_ref().map(|[before, after]| EditShape::between(&before.text, &after.text));
        let (program, outcomes) = (program.clone(), outcomes.clone());
        Some(Self { program, outcomes, views, cause, shape: shape.unwrap_or_default(), lineage })
    }

    pub fn form(&self) -> Option<&str> {
        self.views.as_ref().map(|[before, _]| &*before.form)
    }

    /// Whether a test can state the old result.
    pub fn can_be_asserted(&self) -> bool {
        self.views.as_ref().is_none_or(|[before, _]| before.is_literal)
    }

    /// Whether `smaller` shows nothing that this does not, so that it is likely to have the same cause.
    pub fn covers(&self, smaller: &Self) -> bool {
        let (own, other) = (&self.cause, &smaller.cause);
        (own.kind, &own.errors) == (other.kind, &other.errors)
            && other.changed_hits.iter().all(|hit| own.changed_hits.contains(hit))
            && smaller.shape.fewer & !self.shape.fewer == 0
            && smaller.shape.more & !self.shape.more == 0
    }

    /// The form in which its result is shown, and what each version gave.
    pub fn described(&self) -> (&str, [String; 2]) {
        if let Some([before, after]) = &self.views {
            return (&before.form, [before.text.clone(), after.text.clone()]);
        }
        let describe = |outcome: &CallOutcome| match &outcome.ending {
            CallEnding::Returned(views) => {
                let shown = views.iter().take(2).find(|view| view.key != 0).or(views.first());
                shown.map_or("an object".into(), |view| view.text.clone())
            }
            CallEnding::Threw(error) if error.message.is_empty() => format!("throws {}", error.class()),
            CallEnding::Threw(error) if error.class().is_empty() => format!("throws {}", error.message),
            CallEnding::Threw(error) => format!("throws {}: {}", error.class(), error.message),
            _ => "does not return".into(),
        };
        (HOLE, self.outcomes.each_ref().map(describe))
    }
}

/// The first view that both results have and that differs, but one that a test can state before one that it cannot.
fn differing_view(before: &[ValueView], after: &[ValueView], form: Option<&str>) -> Option<[ValueView; 2]> {
    let wanted = before.iter().filter(|view| view.key != 0 && form.is_none_or(|form| form == view.form));
    let pairs = wanted.filter_map(|view| Some([view, after.iter().find(|other| other.form == view.form)?]));
    let differing = pairs.filter(|[before, after]| before.key != after.key);
    Some(differing.min_by_key(|[before, _]| !before.is_literal)?.map(ValueView::clone))
}

impl EditShape {
    fn between(before: &str, after: &str) -> Self {
        let mut surplus = [0_i32; 128];
        for (text, sign) in [(before, -1), (after, 1)] {
            // How long a word or a number is tells nothing of the cause.
            for token in super::program::tokens(text) {
                let class = match token.as_bytes()[0] {
                    b'0'..=b'9' => b'0',
                    b'a'..=b'z' | b'A'..=b'Z' | 128.. => b'a',
                    other => other,
                };
                surplus[usize::from(class)] += sign;
            }
        }
        let bits =
            |sign: i32| (0..128).filter(|at| surplus[*at].signum() == sign).map(|at| 1_u128 << at).sum();
        Self { fewer: bits(-1), more: bits(1) }
    }
}
