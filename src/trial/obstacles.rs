//! Failures that the sandbox causes. They are rdebate's own, and no seat is paid to fix them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::expected::Expected;
use super::ports;
use super::tree_run::TreeRun;
use super::trial_runner::TrialRunner;
use crate::problem::{Problem, Remedy};
use crate::record::Level;
use crate::runner::{Ending, RUNNERS, Results};
use crate::text;
use crate::workspace::sandbox;

/// A command that reports no single tests gives its fatal error among this many last lines.
const LAST_LINES: usize = 30;

static NO_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        "(?i)network is unreachable|name resolution|could not resolve|resolve host|EAI_AGAIN|\\bENOTFOUND|\
         ENETUNREACH|ECONNREFUSED|connection refused|UnknownHostException|dial tcp|offline mode|--offline|GOPROXY=off|\
         failed to lookup address|name or service not known|socket.*permission denied",
    )
});
static REFUSED_PATH: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r#"(?i)(?:permission denied|EACCES)[^/]*['" ](/[^\s'"]+)|(?:^|['" ])(/[^\s'":]+)['"]?: permission denied"#,
    )
});

/// What the tests had in the user's shell, and lack in a trial.
pub struct Obstacle {
    /// The words that complete "they …".
    lack: String,
    remedy: String,
}

impl Obstacle {
    /// The words for a failure that cannot be traced to one test, or that the user has chosen to debate.
    pub fn warning(&self) -> String {
        format!("Some tests seem to {}. To allow it, {}.", self.lack, self.remedy)
    }
}

impl TrialRunner {
    /// Why there can be no debate, if the tests fail for want of a server that is running but shut off from them.
    pub(super) fn blame_shut_port(&self, ran: &TreeRun<Results>, picked: &[String]) -> Option<Problem> {
        if self.confinement().network || ran.value.ending == Ending::Succeeded {
            return None;
        }
        let mut failures: Vec<_> = (ran.value.tests.iter())
            .filter(|(_, test)| !test.message.is_empty())
            .map(|(name, test)| (Some(name), test.message.clone()))
            .collect();
        if failures.is_empty() {
            failures.push((None, last_lines(&ran.output)));
        }
        let is_picked = |name: &String| picked.is_empty() || picked.iter().any(|part| name.contains(part));
        let mut tried = BTreeSet::from_iter(self.pool.services().iter().copied());
        let refusals = failures
            .iter()
            .filter(|(name, _)| name.is_none_or(is_picked))
            .map(|(_, failure)| (error_lines(failure), failure))
            .filter(|(errors, _)| ports::is_refusal(errors));
        let mut suspected = refusals.flat_map(|(errors, failure)| ports::suspected(&errors, failure));
        let port = suspected.find(|port| tried.insert(*port) && sandbox::is_served(*port))?;
        let cause =
            format!("the tests need the server on port {port} of this machine, which the sandbox shuts off");
        let mut hint = format!(
            "pass --service {port} to open that port alone for this repo; model-written tests will then reach that database too"
        );
        let is_other = |name: &&String| !ports::is_refusal(&error_lines(&ran.value.tests[*name].message));
        if let Some(other) = ran.value.failing().find(is_other) {
            let other = shlex::try_quote(other).unwrap_or_default();
            hint += &format!("; or, to debate only the other failures, name them: --failing {other}");
        }
        Some(Problem { remedy: Some(Remedy::Service(port)), ..Problem::new(cause).hint(hint) })
    }

    /// Why there can be no debate, if the sandbox is to blame for any of the complaint.
    pub(super) fn blame_sandbox(&self, expected: &Expected, output: &str) -> Option<Problem> {
        if expected.complaint.is_empty() {
            let Obstacle { lack, remedy } = self.obstacle_in(&last_lines(output))?;
            return Some(Problem::new(format!("the tests seem to {lack}")).hint(remedy));
        }
        let obstacle = |name: &String| self.obstacle_in(&expected.baseline.tests.get(name)?.message);
        let (stopped, others): (Vec<_>, Vec<_>) =
            expected.complaint.iter().cloned().partition(|name| obstacle(name).is_some());
        let Obstacle { lack, remedy } = obstacle(stopped.first()?)?;
        let seem = if stopped.len() == 1 { "seems" } else { "seem" };
        let (purpose, picked) = match others.first() {
            Some(other) => ("to debate only the other failures, name them", other),
            None => ("if that failure is the bug, name it", &stopped[0]),
        };
        let picked = shlex::try_quote(picked).unwrap_or_default();
        Some(
            Problem::new(format!("{} {seem} to {lack}", text::some_of(&stopped)))
                .hint(format!("{remedy}; or, {purpose}: --failing {picked}")),
        )
    }

    pub(super) fn obstacle_in(&self, failure: &str) -> Option<Obstacle> {
        let errors = error_lines(failure);
        let confinement = self.confinement();
        let is_refusal = ports::is_refusal(&errors);
        if let Some(&port) =
            ports::named(&errors).first().filter(|_| is_refusal && confinement.level != Level::Wrapper)
        {
            let is_open = confinement.network || self.pool.services().contains(&port);
            let (lack, remedy) = match (sandbox::is_served(port), is_open) {
                (true, true) => return None,
                (true, false) => ("which the sandbox shuts off", format!("pass --service {port}")),
                (false, true) => ("where none is listening", "start that server".into()),
                (false, false) => {
                    ("where none is listening", format!("start that server, and pass --service {port}"))
                }
            };
            return Some(Obstacle {
                lack: format!("need a server on port {port} of this machine, {lack}"),
                remedy,
            });
        } else if !confinement.network && NO_NETWORK.is_match(&errors) {
            let lack = "fail for want of the network, which the sandbox shuts off".into();
            let service = if is_refusal { "--service PORT for a server on this machine, or " } else { "" };
            return Some(Obstacle { lack, remedy: format!("pass {service}--sandbox net") });
        }
        if let Some(name) = self.pool.withheld.iter().find(|name| text::mentions(&errors, name)) {
            let lack = format!("need {name}, which trials do not get, as it looks like a secret");
            return Some(Obstacle { lack, remedy: "name it in the `pass_env` setting".into() });
        }
        let is_hidden = |path: &&std::path::PathBuf| errors.contains(&*path.to_string_lossy());
        let is_outside = |found: regex::Captures| {
            let path = found.get(1).or(found.get(2)).map_or("", |path| path.as_str());
            !std::path::Path::new(path).starts_with(&self.snapshot.root) && !self.pool.holds(path)
        };
        let is_read_only = errors.to_lowercase().contains("read-only file system");
        let writes_outside = match confinement.level {
            Level::Off | Level::Wrapper => return None,
            Level::Namespaces => is_read_only,
            Level::Landlock | Level::Seatbelt => {
                is_read_only || REFUSED_PATH.captures_iter(&errors).any(is_outside)
            }
        };
        // The trees lie in a hidden folder themselves.
        let mut hidden = self.pool.hidden.iter().filter(|path| !self.pool.lies_in(path));
        let lack = match hidden.find(is_hidden) {
            Some(path) => format!("need {}, which the sandbox hides", path.display()),
            None if writes_outside => "write outside the repo, which the sandbox stops".into(),
            None => return None,
        };
        Some(Obstacle { lack, remedy: "pass --sandbox off".into() })
    }
}

fn last_lines(output: &str) -> String {
    let output = text::plain(output);
    let lines: Vec<_> = output.lines().collect();
    lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
}

/// A failure without the source that its traceback quotes, where any word may stand.
fn error_lines(failure: &str) -> String {
    let mut prefixes = RUNNERS.iter().filter_map(|runner| runner.footprint().error_prefix);
    let prefix = prefixes.find(|prefix| failure.lines().any(|line| line.starts_with(prefix)));
    let is_of_python = failure.contains("Traceback (most recent call last)");
    let is_error = |line: &&str| {
        let is_frame = line
            .trim_start_matches(['>', ' '])
            .split_once(" |")
            .is_some_and(|(number, _)| number.parse::<u32>().is_ok());
        match prefix {
            Some(prefix) => line.starts_with(prefix),
            None => !(is_frame || is_of_python && line.starts_with(' ')),
        }
    };
    failure.lines().filter(is_error).collect::<Vec<_>>().join("\n")
}

#[test]
fn quoted_source_is_not_taken_for_an_error() {
    for (failure, errors) in [
        ("    setenv('API_KEY')\n>   assert f() == 2\nE   assert 1 == 2", "E   assert 1 == 2"),
        (
            "Traceback (most recent call last):\n    f('API_KEY')\nValueError: 1",
            "Traceback (most recent call last):\nValueError: 1",
        ),
        ("  Error: no\n  > 3 | f(process.env.API_KEY)", "  Error: no"),
    ] {
        assert_eq!(error_lines(failure), errors);
    }
}
