//! A program that has ended, and what it printed.

use std::process::Output;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Run {
    /// The JSON result, after checking its outcome.
    #[track_caller]
    pub fn ends(&self, outcome: &str) -> Value {
        let result: Value = serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}", self.stderr));
        assert_eq!(result["outcome"], outcome, "{}\n{}", self.stderr, self.stdout);
        result
    }

    /// Checks that standard error holds some data, or another program's words.
    #[track_caller]
    pub fn mentions(&self, data: &str) -> &Self {
        assert!(self.stderr.contains(data), "no {data:?} in:\n{}", self.stderr);
        self
    }

    /// rdebate's last words, made steady for a snapshot: its verdict or error with the cause and the hint, or else
    /// all of standard error. An exit status other than 0 follows them.
    ///
    /// Progress, caveats and costs depend on the machine and its load, and the further lines of an error quote
    /// other programs, so those are left out. [`Self::lines_with`] reaches them.
    pub fn said(&self) -> String {
        let mut lines: Vec<_> = self.stderr.trim().lines().collect();
        if let Some(start) = lines.iter().position(|line| starts_verdict(line) || starts_error(line)) {
            lines.drain(..start);
            if starts_error(lines[0]) {
                lines.retain(|line| starts_error(line) || line.starts_with("Hint: "));
            } else {
                lines.retain(|line| !is_caveat_or_cost(line));
            }
        }
        let words = steady(&lines.join("\n"));
        if self.code == 0 { words } else { format!("{words}\n[exit status {}]", self.code) }
    }

    /// [`lines_with`] for standard error.
    #[track_caller]
    pub fn lines_with(&self, marks: &[&str]) -> String {
        lines_with(&self.stderr, marks)
    }
}

/// The lines of `text` that hold any of `marks`, made steady for a snapshot.
#[track_caller]
pub fn lines_with(text: &str, marks: &[&str]) -> String {
    let lines: Vec<_> =
        text.lines().filter(|line| marks.iter().any(|mark| line.contains(mark))).map(str::trim).collect();
    assert!(!lines.is_empty(), "none of {marks:?} in:\n{text}");
    steady(&lines.join("\n"))
}

fn starts_verdict(line: &str) -> bool {
    let outcomes = [
        "fixed",
        "contested",
        "needs_approval",
        "unfixed",
        "not_reproduced",
        "stopped",
        "clean",
        "changed",
        "faulty",
    ];
    line.split_once(": ").is_some_and(|(word, _)| outcomes.contains(&word))
}

fn starts_error(line: &str) -> bool {
    line.starts_with("Error: ")
}

fn is_caveat_or_cost(line: &str) -> bool {
    line.starts_with("  ") && !line.starts_with("  Why: ") && !line.starts_with("  Hint: ")
}

/// Patterns for what differs between runs or machines, each with what stands for it.
const UNSTEADY: [(&str, &str); 12] = [
    (r"/[\w/.-]*rdebate-test-\w+", "[world]"),
    (r"home/(\.config|\.local/share|Library/Application Support)/", "home/[folder]/"),
    (r"\d{8}-\d{6}-[0-9a-f]{4}", "[id]"),
    (r"\b[0-9a-f]{12}\b", "[hash]"),
    (r"(127\.0\.0\.1|localhost):\d+", "$1:[port]"),
    (r"\d{4}-\d\d-\d\d", "[date]"),
    // A request's size, and so its cost, depends on the length of the paths in it.
    (r"(\$|--budget )\d+\.\d+", "$1[amount]"),
    (r"\d+ requests?, \d+ tokens in and \d+ out", "[usage]"),
    (r"[\d.]+ [KMG]iB", "[size]"),
    (r"[A-Z][\w -]* \(os error \d+\)", "[os error]"),
    (r"column \d+", "column [n]"),
    (r"(?m) +$", ""),
];

fn steady(text: &str) -> String {
    static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        UNSTEADY.iter().map(|(pattern, stand_in)| (Regex::new(pattern).unwrap(), *stand_in)).collect()
    });
    let mut text = text.to_owned();
    for (pattern, stand_in) in &*PATTERNS {
        text = pattern.replace_all(&text, *stand_in).into_owned();
    }
    text
}
