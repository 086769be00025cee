//! Holds a debate: it asks the seats, runs the trials, writes the journal and serves the user's commands. What any
//! of that means is for `rules` to say.
//!
//! [`start`] is the one way in. A [`Protocol`] sees the engine only as a [`Debate`].

mod accept;
mod baseline;
mod closing;
mod commands;
mod commit_message;
mod comparison;
mod debate;
mod examination;
mod forecast;
mod handed_in;
mod handle;
mod human;
mod inbox;
mod judging;
mod leaders;
mod lifecycle;
mod look_ups;
mod masking;
mod matrix;
mod mutants;
mod preflight;
mod protocol;
mod referee;
mod replay;
mod request;
mod review;
mod run;
mod scoring;
mod seating;
mod setup;
mod sink;
mod spec;
mod state;
mod stepper;
mod suspicion;
#[cfg(test)]
pub mod testing;
mod turn_input;
mod turns;

pub use accept::{have_files_changed, retest_notice, retest_stored, write_candidate, write_tests};
pub use debate::{Debate, Separation};
pub use handle::{Handle, start};
pub use protocol::Protocol;
pub use review::rerun;
pub use scoring::{Fate, ScoredReply};
pub use spec::{DebateSpec, Reviewed, Start};
