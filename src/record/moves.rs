//! What a seat does with its turn. Whoever sits there, the rules see only this.

use serde::{Deserialize, Serialize};

use super::difference::Difference;
use super::evidence::{AttackState, Severity};
use super::files::Patch;
use super::function::Node;
use super::ids::{AttackId, SeatId, Target};

/// What a move is about, such as the candidate that it attacks, is in the job of its turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Patch(Proposal),
    Attacks(Attacks),
    /// A proposer holds that an attack, or one of the user's tests, is wrong.
    Dispute {
        target: Option<Target>,
        reason: String,
    },
    /// A skeptic objects in words, with no test.
    Objection(String),
    /// Words for the next revision.
    Advice(String),
    NoObjection,
    Ruling {
        state: AttackState,
        reason: Option<String>,
    },
    Rulings(Vec<GradedRuling>),
    Vote(Ballot),
    /// A tree of functions, children first.
    Plan(Vec<Node>),
    /// One function of a plan, and its writer's tests.
    Function {
        code: Patch,
        tests: Vec<Patch>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// The patch with whatever it does to tests.
    pub whole: Patch,
    pub claim: Option<String>,
    pub basis: Option<String>,
}

/// The tests of one turn, and what they are meant to show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attacks {
    pub tests: Vec<Patch>,
    pub claim: Option<String>,
    pub basis: Option<String>,
    pub severity: Option<Severity>,
    /// What is said of each test alone, in the order of `tests`. The words above stand in for any that are missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub each: Vec<TestClaim>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestClaim {
    pub claim: Option<String>,
    pub basis: Option<String>,
    /// The call that the test holds to the result which the old code gives.
    pub call: Option<String>,
    /// What the behaviour diff has found, if the test is one of its own.
    pub difference: Option<Difference>,
}

/// The judge's word on one finding or difference of a review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GradedRuling {
    pub attack: AttackId,
    pub state: AttackState,
    pub reason: Option<String>,
    pub severity: Option<Severity>,
    /// Another finding that has the same cause.
    pub same_as: Option<AttackId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ballot {
    /// The judge prefers the patch at this index, 0 or 1.
    For(usize),
    Tie,
    /// The judge leaves its vote to one that is rated higher.
    HandedTo(SeatId),
}

/// The words by which a reply's closing block, and the journal, name a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MoveKind {
    Patch,
    Attack,
    Dispute,
    NoObjection,
    Ruling,
    Advice,
    Plan,
}

impl Move {
    pub fn kind(&self) -> MoveKind {
        match self {
            Self::Patch(_) | Self::Function { .. } => MoveKind::Patch,
            Self::Attacks(_) | Self::Objection(_) => MoveKind::Attack,
            Self::Dispute { .. } => MoveKind::Dispute,
            Self::Advice(_) => MoveKind::Advice,
            Self::NoObjection => MoveKind::NoObjection,
            Self::Ruling { .. } | Self::Rulings(_) | Self::Vote(_) => MoveKind::Ruling,
            Self::Plan(_) => MoveKind::Plan,
        }
    }

    pub fn patches_mut(&mut self) -> Vec<&mut Patch> {
        match self {
            Self::Patch(proposal) => vec![&mut proposal.whole],
            Self::Attacks(attacks) => attacks.tests.iter_mut().collect(),
            Self::Function { code, tests } => tests.iter_mut().chain([code]).collect(),
            _ => Vec::new(),
        }
    }

    /// The words that come with its patches.
    pub fn claims_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Patch(Proposal { claim, basis, .. }) => claim.iter_mut().chain(basis).collect(),
            Self::Attacks(Attacks { claim, basis, each, .. }) => {
                let own = each.iter_mut().flat_map(|test| [&mut test.claim, &mut test.basis, &mut test.call]);
                own.chain([claim, basis]).flatten().collect()
            }
            _ => Vec::new(),
        }
    }
}
