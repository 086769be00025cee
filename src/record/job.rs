//! What a seat can be asked to do, and the name of each request.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::ids::{AttackId, CandidateId, SeatId};
use crate::text::some_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Proposer,
    Skeptic,
    Judge,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// Write a patch without sight of any other. Samples of one seat in one round differ by their number.
    Propose { sample: u32 },
    /// Revise this fallen candidate, or dispute the attack that felled it.
    Revise(CandidateId),
    /// Improve this candidate, or leave it as it is if it still stands.
    Refine(CandidateId),
    /// Say in words why one's own candidate fell.
    Reflect(CandidateId),
    /// Split the change into a tree of functions.
    Plan,
    /// Write one function of the plan.
    Write { function: String, attempt: u32 },

    /// Write a test that a hasty patch would fail, before any patch is seen.
    AttackBlind,
    /// Write a test that this candidate fails.
    Attack(CandidateId),
    /// Attack this candidate again, having been told why the last attack showed nothing.
    Mend(CandidateId),
    /// Write a test that only one of two survivors passes.
    Separate(CandidateId, CandidateId),
    /// Write a test that the change under review fails.
    AttackChange,
    /// The same, for one share of a change that is too long for one prompt. `part` counts from 1.
    AttackShare { part: u32, of: u32 },
    /// Write a test that shows the bug which the user has described.
    Reproduce,
    /// Say in words what is wrong with another seat's candidate.
    Review(CandidateId),
    /// Write a test for one function of the plan.
    Check { function: String, attempt: u32 },

    /// Say whether a disputed attack is right.
    Rule(AttackId),
    /// Rule on these findings and differences of a review, and grade them.
    RuleOnAll(Vec<AttackId>),
    /// Say which survivor is better. `vote` counts the judge's votes in this order.
    Rank { first: CandidateId, second: CandidateId, vote: u32 },
    /// Sum up each proposer's latest candidate for all of them.
    Moderate,
}

impl Job {
    pub const PROPOSE: Self = Self::Propose { sample: 0 };

    /// A first patch, or one in the place of `fallen`.
    pub fn patch(fallen: Option<CandidateId>) -> Self {
        fallen.map_or(Self::PROPOSE, Self::Revise)
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Propose { .. }
            | Self::Revise(_)
            | Self::Refine(_)
            | Self::Reflect(_)
            | Self::Plan
            | Self::Write { .. } => Role::Proposer,
            Self::Rule(_) | Self::RuleOnAll(_) | Self::Rank { .. } | Self::Moderate => Role::Judge,
            Self::AttackBlind
            | Self::Attack(_)
            | Self::Mend(_)
            | Self::Separate(..)
            | Self::AttackChange
            | Self::AttackShare { .. }
            | Self::Reproduce
            | Self::Review(_)
            | Self::Check { .. } => Role::Skeptic,
        }
    }

    /// The one candidate that the job is about.
    pub fn candidate(&self) -> Option<CandidateId> {
        match *self {
            Self::Revise(id)
            | Self::Refine(id)
            | Self::Reflect(id)
            | Self::Attack(id)
            | Self::Mend(id)
            | Self::Review(id) => Some(id),
            _ => None,
        }
    }

    /// Whether it asks for a whole patch.
    pub fn is_attempt(&self) -> bool {
        matches!(self, Self::Propose { .. } | Self::Revise(_) | Self::Refine(_))
    }

    /// Tells apart turns of one round that may have the same prompt.
    pub fn sample(&self) -> u32 {
        match *self {
            Self::Propose { sample } => sample,
            Self::Write { attempt, .. } | Self::Check { attempt, .. } => attempt,
            Self::Rank { vote, .. } => vote,
            Self::Mend(_) => 1,
            _ => 0,
        }
    }

    /// The word by which prompts and training rows know a job that its role does not explain.
    pub fn duty(&self) -> Option<&'static str> {
        Some(match self {
            Self::Refine(_) => "refine",
            Self::Reflect(_) => "reflect",
            Self::Review(_) => "review",
            Self::Moderate => "moderate",
            Self::Plan => "plan",
            Self::Write { .. } => "write",
            Self::Check { .. } => "check",
            _ => return None,
        })
    }

    /// What the job is about, for people.
    pub fn subject(&self) -> Option<String> {
        match self {
            Self::Separate(first, second) | Self::Rank { first, second, .. } => {
                Some(format!("{first} or {second}"))
            }
            Self::Write { function, .. } | Self::Check { function, .. } => Some(function.clone()),
            Self::Rule(attack) => Some(attack.to_string()),
            Self::RuleOnAll(attacks) => {
                Some(some_of(&attacks.iter().map(AttackId::to_string).collect::<Vec<_>>()))
            }
            Self::AttackChange => Some("the change".into()),
            Self::AttackShare { part, of } => Some(format!("part {part} of {of} of the change")),
            Self::Reproduce => Some("the code".into()),
            _ => self.candidate().map(String::from),
        }
    }
}

/// Names one request to a seat by its place in the protocol, not by when it happened.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TurnKey {
    /// Round 0 is the opening.
    pub round: u32,
    pub seat: SeatId,
    pub job: Job,
    /// Counts the requests of one turn from 0: look-ups and refused replies each lead to another.
    pub exchange: u32,
}

impl TurnKey {
    pub fn role(&self) -> Role {
        self.job.role()
    }

    /// A sentence such as "B attacks A1".
    pub fn doing(&self) -> String {
        let seat = self.seat;
        let does = match &self.job {
            Job::Propose { .. } => "proposes a patch",
            Job::Revise(_) => "revises or defends",
            Job::Refine(_) => "refines",
            Job::Reflect(_) => "reflects on",
            Job::Plan => "plans the functions",
            Job::Write { .. } => "writes",
            Job::AttackBlind => "writes a test before seeing a patch",
            Job::Attack(_) | Job::Mend(_) | Job::AttackChange | Job::AttackShare { .. } => "attacks",
            Job::Reproduce => return format!("{seat} writes a test that shows the bug"),
            Job::Separate(one, other) => return format!("{seat} tries to tell {one} from {other}"),
            Job::Review(_) => "reviews",
            Job::Check { .. } => "checks",
            Job::Rule(_) | Job::RuleOnAll(_) => "rules on",
            Job::Rank { .. } => "ranks",
            Job::Moderate => "sums up for the panel",
        };
        match self.job.subject() {
            Some(subject) => format!("{seat} {does} {subject}"),
            None => format!("{seat} {does}"),
        }
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Proposer => "proposer",
            Self::Skeptic => "skeptic",
            Self::Judge => "judge",
        })
    }
}
