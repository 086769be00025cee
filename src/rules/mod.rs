//! The rules of evidence, as pure functions from the record to events and decisions. Nothing here waits, and
//! nothing starts a process. The numbered rules are those of docs/architecture.md.

pub mod admission;
pub mod answers;
pub mod arbiters;
mod ask;
pub mod attack_states;
pub mod budget;
pub mod closing;
pub mod differences;
pub mod draws;
pub mod entry;
pub mod estimate;
pub mod flags;
pub mod hearings;
pub mod judging;
pub mod matrix;
pub mod mutants;
pub mod old_tests;
pub mod pairing;
mod roster;
pub mod shares;
#[cfg(test)]
pub mod tests;
pub mod user;
pub mod verdict;

pub use ask::{Ask, latest_candidates};
pub use roster::Roster;
