//! Drives the real binary through real git repos, real processes and a real pseudo-terminal.
//!
//! Every reply of a `cmd:` seat or mock server in these tests is scripted.

mod accept;
mod agent_seats;
mod agent_tools;
mod bad_input;
mod behaviour;
mod bench;
mod disk;
mod duel;
mod examination;
mod faults;
mod finding;
mod flags;
mod hangs;
mod history;
mod kills;
mod layers;
mod leaks;
mod manual;
mod pages;
mod patches;
mod protocols;
mod repos;
mod reproduce;
mod resume;
mod review;
mod review_output;
mod runners;
mod samples;
mod sandbox;
mod screen;
mod search;
mod seats;
mod spending;
mod survivors;
mod tampering;
mod tasks;
mod training;
mod verdicts;
mod wording;
