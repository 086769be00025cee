//! Test runners: finding the command, choosing tests, and reading results test by test.
//!
//! `interface` has the trait, and `runners` one file for each runner. The other files hold what runners share.

mod addition;
mod attack;
mod attack_path;
mod build;
mod canary;
mod command_line;
mod crates;
mod detect;
mod drive;
mod events;
mod fetch;
mod interface;
mod jest_like;
mod job;
mod junit;
mod jvm;
mod libtest;
mod members;
mod node;
pub mod paths;
mod plain_attack;
mod poetry;
mod progress;
mod project_folder;
mod python;
mod recognise;
mod results;
mod ruby;
mod runners;
mod rust;
mod selection;
mod shell;
mod tally;
mod tap;
mod test_command;
mod test_names;
#[cfg(test)]
mod tests;
mod words;
mod workspaces;

pub use build::{BuiltPackage, build_command, built_packages};
pub use detect::detect;
pub use interface::ManifestKeys;
pub use poetry::poetry_environment;
pub use results::{Ending, Exit, Results, TestResult, TestState};
pub use runners::{RUNNERS, footprint_words, script_style};
pub use selection::Selection;
pub use shell::{Finished, Invocation, Listener, Shell};
pub use test_command::TestCommand;
pub use words::listed;
