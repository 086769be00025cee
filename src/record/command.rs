//! Everything that the user can ask of a debate.

use std::path::PathBuf;

use super::event::{Pin, Steer};
use super::evidence::AttackState;
use super::files::Patch;
use super::ids::{AttackId, CandidateId, Target};
use super::job::TurnKey;
use super::opening::{Mark, Plan, Suspect};

/// Commands are taken until the channel closes, after the verdict too. One that cannot be carried out is
/// answered with `Event::Declined`.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Goes ahead after `Event::Planned`. With a changed plan, the events start over from `Began`.
    Begin(Plan),
    /// Tries a changed plan as far as its baseline, and waits again. The events start over from `Began`.
    Replan(Plan),
    /// Takes `Event::ReviewOffered` up. The events start over from `Began`.
    Review(Plan),
    /// Allows `Record::remedy` for this repo, and starts again. The events start over from `Began`.
    Allow,
    /// Start no further turn. Those under way finish.
    Pause,
    /// Start the next turn, and stay paused.
    Step,
    /// Leave the pause.
    Run,
    /// Holds for every later turn of one seat, or of all.
    Steer(Steer),
    /// Enters the user's own patch, such as an edited candidate or some of its hunks, as `U1`, `U2`, …
    Propose { patch: Patch, claim: Option<String> },
    /// Enters the user's own test, a whole new file in the manner of `Record::attack_path`.
    Attack { source: String },
    /// Answers the open turn of a `human` seat, in the grammar of every reply. An empty text passes.
    Reply { turn: TurnKey, text: String },
    /// A note on one line of a candidate. The seats that answer for it or attack it are told.
    Pin { candidate: CandidateId, pin: Pin, text: String },
    /// Holds for every later turn. `None` takes a mark back.
    Mark { suspect: Suspect, mark: Option<Mark> },
    /// Takes a candidate or an attack out of the debate.
    Veto { target: Target, reason: String },
    /// The user's ruling: `Standing`, `Struck` or `Unrelated`. It outranks the judge's.
    Rule { attack: AttackId, state: AttackState },
    /// Lets a candidate have what was held back, or vouches for one that is in doubt.
    Approve { candidate: CandidateId },
    /// Ends the debate if it is still going, and writes a candidate that passes the user's tests.
    Accept { candidate: CandidateId, how: AcceptAs },
    /// Takes back this debate's accept.
    Undo,
    /// Ends the debate now, with the evidence so far.
    Cancel,
    /// Ends the debate if it is still going, and takes it up again. Its events start over from `Began`.
    Resume(Sequel),
}

impl Command {
    /// Whether it asks for a debate to be opened.
    pub fn leads_on(&self) -> bool {
        matches!(self, Self::Begin(_) | Self::Replan(_) | Self::Review(_) | Self::Allow | Self::Resume(_))
    }
}

/// How a debate is taken up again. What is not given stays as it was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sequel {
    /// Makes it a new debate that shares only this many of the stored events (`Event::is_stored`).
    pub branch_at: Option<usize>,
    pub steer: Option<Steer>,
    pub seats: Vec<String>,
    /// In dollars, for the whole debate.
    pub budget: Option<f64>,
    pub max_tokens: Option<u64>,
    /// Whether to stop before each turn.
    pub step: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AcceptAs {
    /// Also write the standing attacks that the candidate passes, as regression tests.
    pub keep_attacks: bool,
    pub destination: Destination,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Destination {
    #[default]
    WorkingTree,
    /// The working tree, then `git commit` of those files with the user's hooks and signing.
    Commit,
    /// A new patch file; the working tree is left alone.
    PatchFile(PathBuf),
}
