//! Everything that a debate tells the outside.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::difference::{Comparison, Difference, Examination};
use super::evidence::{
    Arbiter, Attack, AttackState, Baseline, Candidate, ClosingTrial, Progress, Severity, Trial,
};
use super::files::Patch;
use super::flag::{Flag, Mutants};
use super::forecast::{ReviewOffer, TurnForecast};
use super::function::Node;
use super::ids::{AttackId, CandidateId, Cell, SeatId, Target};
use super::job::TurnKey;
use super::moves::Move;
use super::opening::{Mark, Opening, Plan, Rating, Review, Suspect};
use super::seats::SeatInfo;
use super::turn::{Answer, Piece, TurnEnd};
use super::usage::Usage;
use super::verdict::Verdict;
use crate::problem::Problem;

/// An event that a move caused names that move's turn. It has none where the user or the rules caused it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// This is always the first event. Whatever came before it on a channel belongs to another debate.
    Began {
        id: String,
    },
    /// The debate is taken up again, so its verdict is void. In a branch, all that came before is `parent`'s.
    Resumed {
        parent: Option<String>,
    },
    /// No seat is asked until `Command::Begin`.
    Planned(Plan),
    /// Comes only while a plan waits, as does the next.
    Forecast {
        turns: Vec<TurnForecast>,
    },
    ReviewOffered(ReviewOffer),
    Confirmed,
    /// The debate is a review of this change.
    ChangeEntered(Review),
    /// The snapshot is taken and the seats are known.
    Opened(Opening),
    /// The baseline trial has settled what must come to pass.
    Reproduced(Baseline),
    /// Where the fault may be, likeliest first.
    Suspected {
        suspects: Vec<Suspect>,
    },
    SuspectMarked {
        suspect: Suspect,
        mark: Option<Mark>,
    },
    /// The ratings that hold for the whole debate, however often it is resumed.
    Rated {
        ratings: Vec<Rating>,
    },
    /// The case or the ratings have changed the seats.
    Seated {
        seats: Vec<SeatInfo>,
        /// The names of the seats that are outclassed.
        dropped: Vec<String>,
    },
    /// Where the runner would find a new test file.
    AttackPathChosen {
        path: String,
    },
    RoundBegan {
        round: u32,
    },
    Checkpoint(Checkpoint),

    TurnBegan {
        turn: TurnKey,
        prompt: String,
        /// The bytes of each part of `prompt`: the system's words, and then the messages.
        #[serde(default)]
        parts: Vec<usize>,
        /// The most that the request can use.
        ceiling: Usage,
    },
    TurnStreamed {
        turn: TurnKey,
        piece: Piece,
    },
    TurnEnded {
        turn: TurnKey,
        answer: Answer,
        usage: Usage,
        end: TurnEnd,
        /// The move, which is entered once the turns before it in the protocol's order have ended.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        made: Option<Move>,
    },

    /// A new candidate, or one that the user's approval has changed, whose trials are then void.
    CandidateEntered(Candidate),
    /// A seat proposed a patch equal to a candidate already there.
    Voted {
        candidate: CandidateId,
        seat: SeatId,
        turn: Option<TurnKey>,
    },
    AttackEntered(Attack),
    AttackRuled {
        attack: AttackId,
        state: AttackState,
        by: Option<Arbiter>,
        reason: Option<String>,
        turn: Option<TurnKey>,
    },
    /// What the judge has said of a finding beside its ruling.
    Graded {
        attack: AttackId,
        severity: Option<Severity>,
        merged_into: Option<AttackId>,
    },
    /// The trials have shown that a seat's test tells the code under review from the old code.
    Differed {
        attack: AttackId,
        difference: Difference,
    },
    /// Two versions have run side by side. Their differences have been entered as attacks.
    Compared(Comparison),
    /// A review has done all that it can with no seat.
    Examined(Examination),
    /// An objection with no test: shown, never blocking.
    Noted(Note),
    Flagged(Flag),
    /// Takes the place of any earlier one for that candidate.
    Mutated(Mutants),

    /// A tree of functions, children first, in the place of any earlier one.
    Outlined {
        nodes: Vec<Node>,
        turn: Option<TurnKey>,
    },
    NodeWritten {
        node: String,
        code: Patch,
        tests: Vec<Patch>,
        turn: Option<TurnKey>,
    },
    NodeChecked {
        node: String,
        tests: Vec<Patch>,
        turn: Option<TurnKey>,
    },
    /// Ends an attempt at a node.
    NodeTried {
        node: String,
        trial: Trial,
    },

    TrialBegan {
        cell: Cell,
    },
    /// Live output, as printed: it may hold escape sequences, split anywhere.
    TrialPrinted {
        cell: Cell,
        text: String,
    },
    TrialProgressed {
        cell: Cell,
        progress: Progress,
    },
    TrialEnded {
        cell: Cell,
        trial: Trial,
    },

    /// A candidate has passed its closing trial. One that fails it gets only a new `TrialEnded`.
    Closed(ClosingTrial),

    /// No turn starts until `Step` or `Run`. `next` says which is waiting, once one is.
    Paused {
        next: Option<String>,
    },
    Unpaused,
    Steered(Steer),
    CandidateVetoed {
        candidate: CandidateId,
        reason: String,
    },
    /// The user has read a candidate that was in doubt, and vouches for it.
    Approved {
        candidate: CandidateId,
    },
    /// No seat can rule on this attack, and the debate waits for `Command::Rule`.
    RulingWanted {
        attack: AttackId,
    },

    /// A request was not sent, as it could have passed the budget or the limit on tokens.
    LimitReached,

    /// Most of one judge's votes went to `winner`.
    Balloted {
        judge: SeatId,
        winner: CandidateId,
        loser: CandidateId,
    },
    Preferred(Preference),
    /// Comes again whenever a later veto, ruling or approval changes it.
    Concluded(Verdict),
    Accepted(Acceptance),
    Undone,

    /// Something that the user should know, such as what the `search` seat can do.
    Notice {
        text: String,
    },
    /// A command could not be carried out.
    Declined {
        problem: Problem,
    },
}

impl Event {
    /// Whether the journal keeps it. Streamed text is repeated whole by the event that ends it.
    pub fn is_stored(&self) -> bool {
        !matches!(
            self,
            Self::TrialPrinted { .. }
                | Self::TrialProgressed { .. }
                | Self::TurnStreamed { piece: Piece::Answer(_) | Piece::Reasoning(_) | Piece::Edits(_), .. }
        )
    }

    pub fn patches_mut(&mut self) -> Vec<&mut Patch> {
        match self {
            Self::CandidateEntered(Candidate { patch, held, .. }) => {
                std::iter::once(patch).chain(held.as_mut().map(|held| &mut held.whole)).collect()
            }
            Self::ChangeEntered(review) => vec![&mut review.change],
            Self::AttackEntered(attack) => vec![&mut attack.patch],
            Self::NodeWritten { code, tests, .. } => tests.iter_mut().chain([code]).collect(),
            Self::NodeChecked { tests, .. } => tests.iter_mut().collect(),
            Self::TurnStreamed { piece: Piece::Edits(patch), .. } => vec![patch],
            Self::TurnEnded { made: Some(made), .. } => made.patches_mut(),
            _ => Vec::new(),
        }
    }
}

/// The end of one thing that a protocol asked of the engine, which a resumed debate need not repeat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Checkpoints count from 0. A stage that is held again has its old number.
    pub number: usize,
    pub round: u32,
    pub stage: Stage,
    /// Whether the stage brought anything new.
    pub is_news: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Turns,
    Trials,
    UsersRulings,
    Ranking,
    FunctionTrials,
    Assembly,
    ClosingTrials,
    End,
    /// A debate that had come to its end has been given another round.
    GoingOn,
}

/// The judges, or a struck attack, put one survivor before another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preference {
    pub winner: CandidateId,
    pub loser: CandidateId,
    /// The attack that was struck, where only `loser` gives the result that it wrongly expects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub struck: Option<AttackId>,
}

/// Words that block nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub seat: SeatId,
    pub turn: Option<TurnKey>,
    pub target: Option<Target>,
    pub text: String,
    pub pin: Option<Pin>,
    /// Whether it is all that a skeptic brought, in the place of a test.
    #[serde(default)]
    pub is_objection: bool,
}

impl Note {
    pub fn new(seat: SeatId, target: Option<Target>, text: String) -> Self {
        Self { seat, turn: None, target, text, pin: None, is_objection: false }
    }

    pub fn of_turn(turn: &TurnKey, target: Option<Target>, text: String) -> Self {
        Self { turn: Some(turn.clone()), ..Self::new(turn.seat, target, text) }
    }
}

/// A line of a file as a candidate leaves it, counted from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub path: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steer {
    /// `None` is every seat.
    pub seat: Option<SeatId>,
    pub text: String,
    /// Whether a turn under way is cut short and asked again.
    pub interrupts: bool,
}

impl Steer {
    pub fn reaches(&self, seat: SeatId) -> bool {
        self.seat.is_none_or(|own| own == seat)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    /// `None` where only the tests of a review were written.
    pub candidate: Option<CandidateId>,
    /// The files written in the working tree; none when it went to a patch file.
    pub paths: Vec<String>,
    /// Whether it was merged with edits made since the snapshot, and tested again.
    pub merged: bool,
    pub commit: Option<String>,
    pub patch_file: Option<PathBuf>,
}

impl Acceptance {
    /// What was written, for a sentence.
    pub fn subject(&self) -> String {
        self.candidate.map_or("the review's tests".into(), String::from)
    }
}
