//! What some commands in one tree came to, and how two such runs are compared.

use std::time::Duration;

use crate::runner::{Ending, Results, TestResult, TestState};
use crate::text;

#[derive(Clone)]
pub(super) struct TreeRun<T> {
    pub value: T,
    pub output: String,
    pub time: Duration,
    /// How long the last command took once it had finished building.
    pub test_time: Duration,
}

impl<T> TreeRun<T> {
    pub fn with<U>(self, value: U) -> TreeRun<U> {
        TreeRun { value, output: self.output, time: self.time, test_time: self.test_time }
    }
}

/// A run without what differs between any two.
#[derive(Clone, PartialEq)]
pub struct RunOutline {
    ending: Ending,
    pub tests: Vec<(String, TestState, String)>,
    pub output: String,
}

impl RunOutline {
    pub(super) fn of(ran: &TreeRun<Results>) -> Self {
        let test = |(name, result): (&String, &TestResult)| {
            (name.clone(), result.state, without_numbers(&result.message))
        };
        Self {
            ending: ran.value.ending,
            tests: ran.value.tests.iter().map(test).collect(),
            output: without_numbers(&ran.output),
        }
    }
}

/// The output without what differs between any two runs: times, addresses and process ids.
fn without_numbers(output: &str) -> String {
    let plain = text::plain(output);
    let words = plain.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
    words.collect::<Vec<_>>().join(" ")
}
