//! Shows where two versions of Python or JavaScript code behave differently.
//!
//! `change` puts probes into both, and `recording` notes the tests' calls as `program`s. `explore` has them varied
//! and run side by side through `replay`. `refine` checks and shrinks what differs, and `ranking` orders it.
//! `comparison` takes these steps in turn. The scripts that run inside the tests are in assets/behaviour.

mod change;
mod comparison;
mod divergence;
mod edits;
mod explore;
mod helpers;
mod hints;
mod language;
mod outcome;
mod program;
mod project;
mod ranking;
mod recording;
mod refine;
mod replay;
mod shrink;
mod snippet;
mod source;
mod statements;
mod stock;
mod test_file;
mod vary;
mod vary_text;
mod watched_tests;

pub use comparison::compare;
pub use snippet::run_on_both;
