//! One file for each runner, and the list in which they are registered.

mod bats;
mod bun;
mod cargo;
pub(super) mod ctest;
mod django;
pub(super) mod go;
mod gradle;
mod jest;
mod maven;
mod minitest;
mod mocha;
mod nextest;
pub(super) mod node_script;
mod node_test;
mod phpunit;
mod prove;
mod pytest;
pub(super) mod python_script;
mod rspec;
pub(super) mod ruby_script;
mod tape;
mod tox;
mod unittest;
mod vitest;

use crate::runner::interface::{Footprint, Runner, ScriptStyle};

/// Where several runners could serve, as when a project is detected or a stand-in is chosen, the first one wins.
pub static RUNNERS: &[&dyn Runner] = &[
    &django::Django,
    &tox::Tox,
    &pytest::Pytest,
    &unittest::Unittest,
    &python_script::PythonScript,
    &cargo::CargoTest,
    &nextest::Nextest,
    &go::GoTest,
    &rspec::Rspec,
    &minitest::Minitest,
    &ruby_script::RubyScript,
    &phpunit::Phpunit,
    &jest::Jest,
    &vitest::Vitest,
    &mocha::Mocha,
    &tape::Tape,
    &node_script::NodeScript,
    &bun::Bun,
    &maven::Maven,
    &gradle::Gradle,
    &ctest::Ctest,
    &bats::Bats,
    &prove::Prove,
    &node_test::NodeTest,
];

/// The extensions of the scripts that an interpreter runs with no runner.
pub const SCRIPT_EXTENSIONS: &[&str] = &["sh", "bash", "pl"];

/// The extensions of each language in which an attack can be written. A language comes once for each of its runners.
pub fn languages() -> impl Iterator<Item = &'static [&'static str]> {
    RUNNERS.iter().map(|runner| runner.extensions()).chain([SCRIPT_EXTENSIONS])
}

/// How a JavaScript test has to be written for the runner of this name, or for none.
pub fn script_style(name: Option<&str>) -> ScriptStyle {
    let runner = RUNNERS.iter().find(|runner| name.is_some() && runner.name() == name);
    runner.map(|runner| runner.script_style()).unwrap_or_default()
}

/// The words that any runner has in one field of its footprint.
pub fn footprint_words(field: fn(&Footprint) -> &'static str) -> impl Iterator<Item = &'static str> {
    RUNNERS.iter().flat_map(move |runner| field(&runner.footprint()).split_whitespace())
}
