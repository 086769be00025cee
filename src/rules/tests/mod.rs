//! Table tests of the rules. A record is built from events, and no process runs.

mod attack_states;
mod budget;
mod draws;
mod entry;
mod estimate;
mod example;
mod judging;
mod old_tests;
mod pairing;
mod review;
mod verdict;

pub use example::{adding, opening, seat_info};
