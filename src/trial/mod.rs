//! Runs tests on a candidate in an isolated tree, and says what they came to.

mod active_command;
mod analysers;
mod attack;
mod baseline;
mod calls;
mod canary;
mod candidate;
mod closing;
mod closing_result;
mod command_output;
mod early_start;
mod expected;
mod experiment;
mod flaky;
mod keeping;
mod kept;
mod lease;
mod names;
mod obstacles;
mod ports;
mod probe;
mod progress;
mod queue;
mod review;
mod stale_build;
mod tree_run;
mod trial_runner;
mod trials;
mod withheld;

pub use baseline::Reproduction;
pub use calls::CalledFunctions;
pub use canary::Canaries;
pub use closing_result::ClosingResult;
#[cfg(test)]
pub use lease::Lease;
pub use trial_runner::{Goal, Subject, TrialRunner};
pub use trials::Trials;
