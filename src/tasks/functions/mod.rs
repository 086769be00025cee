//! A task of one function or program, as a small project of its language. Each set is a reader that makes one.

pub mod big_code_bench;
pub mod code_contests;
pub mod human_eval;
mod layouts;
pub mod mbpp;
pub mod multipl_e;
pub mod needs;

use std::ops::Range;
use std::time::Duration;

use self::needs::Need;
use crate::config::Settings;
use crate::problem::Result;
use crate::syntax::{self, Language};
use crate::tasks::rows::JsonRow;
use crate::tasks::scratch::FileTexts;

pub struct FunctionTask {
    /// `None` for a language whose syntax is not read.
    pub language: Option<Language>,
    pub name: String,
    /// A name that the same problem has in every language and set.
    pub case: Option<String>,
    pub complaint: Option<String>,
    pub code_path: &'static str,
    pub broken: String,
    /// The true fix, where the set has one.
    pub fixed: Option<String>,
    pub test_path: &'static str,
    /// The whole test, which scores a patch.
    pub test: String,
    /// The parts of the test that seats see only if the rest does not fail, in order.
    held_back: Vec<Range<usize>>,
    pub command: &'static str,
    /// How long one run of the test may take. Some planted bugs loop for ever.
    time: Duration,
    pub support: FileTexts,
    pub need: Option<Need>,
}

impl FunctionTask {
    /// The files of the task's whole project, with this code and the whole test.
    pub fn files(&self, code: &str) -> FileTexts {
        let own = [(self.code_path.into(), code.into()), (self.test_path.into(), self.test.clone())];
        self.support.clone().into_iter().chain(own).collect()
    }

    pub fn settings(&self, usual: &Settings) -> Settings {
        Settings {
            test_timeout: usual.test_timeout.or(Some(self.time)),
            failing: Vec::new(),
            ..usual.clone()
        }
    }

    /// The test with less and less held back.
    pub fn shorter_tests(&self) -> impl Iterator<Item = String> {
        (0..self.held_back.len()).map(|shown| {
            let mut test = self.test.clone();
            for part in self.held_back[shown..].iter().rev() {
                test.replace_range(part.clone(), "");
            }
            test
        })
    }

    /// The single checks of `test`, which is a version of the task's own.
    pub fn checks(&self, test: &str) -> Vec<Range<usize>> {
        self.language
            .map(|language| syntax::checks(language, test.as_bytes(), &self.name))
            .unwrap_or_default()
    }

    fn holding_back_later_checks(self) -> Self {
        let held_back = self.checks(&self.test).windows(2).map(|pair| pair[0].end..pair[1].end).collect();
        Self { held_back, ..self }
    }

    fn add_hidden_line(&mut self, line: &str) {
        let start = self.test.len();
        self.test.extend([line, "\n"]);
        self.held_back.push(start..self.test.len());
    }
}

fn code(row: &JsonRow, field: &str) -> Result<String> {
    Ok(row.text(field)?.replace("\r\n", "\n"))
}

fn not_written(name: &str) -> String {
    format!("`{name}` is not written yet. Write it from its description.")
}
