//! Everything that the user can ask of a debate.

use std::path::PathBuf;

use super::{AttackId, AttackState, CandidateId, SeatId};

/// Commands are taken until the channel closes, after the verdict too. One that cannot be carried out is
/// answered with `Event::Declined`.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Start no further turn. Those under way finish.
    Pause,
    /// Start the next turn, and stay paused.
    Step,
    /// Leave the pause.
    Run,
    /// Holds for every later turn of one seat, or of all.
    Steer { seat: Option<SeatId>, text: String },
    /// `target` is a candidate or an attack.
    Veto { target: String, reason: String },
    /// The user's ruling: `Standing`, `Struck` or `Unrelated`. It outranks the judge's.
    Rule { attack: AttackId, state: AttackState },
    /// Lets a candidate have what rule 1 held back.
    Approve { candidate: CandidateId },
    /// Ends the debate if it is still going, and writes a candidate that passes the user's tests.
    Accept { candidate: CandidateId, how: AcceptAs },
    /// Takes back this debate's accept.
    Undo,
    /// Ends the debate now, with the evidence so far.
    Cancel,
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
