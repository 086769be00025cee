//! The options and the JSON report that jest's followers share with it. A test is named `FILE::suite > title`.

use serde::Deserialize;

use super::command_line::CommandLine;
use super::job::{Ran, TestTarget};
use super::results::TestState;
use super::tally::{NEVER_ENDED, ReportState};
use crate::text;

const SWITCHES: &str = "--ci --coverage --no-* --verbose --silent -i --runInBand --forceExit \
    --colors --detectOpenHandles --passWithNoTests --runTestsByPath --globals --run --dom";
const STATEFUL: [&str; 11] = [
    "--watch",
    "--watchAll",
    "-u",
    "--updateSnapshot",
    "--update",
    "-o",
    "--onlyChanged",
    "-f",
    "--onlyFailures",
    "--lastCommit",
    "--changed",
];
pub const NAME_FILTERS: [&str; 2] = ["-t", "--testNamePattern"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

/// `unfinished` is the status of a test that should have run and did not.
pub fn read(ran: &mut Ran, folder: &str, unfinished: &str) {
    let report = ran.reports.iter().find(|(path, _)| path.ends_with("results.json"));
    let Some(Ok(JestReport { test_results })) = report.map(|(_, json)| serde_json::from_slice(json)) else {
        return;
    };
    ran.tally.saw(ReportState::Whole);
    for JestFile { name: path, status, message, assertion_results: tests } in test_results {
        let file = path.strip_prefix(folder).map_or(&*path, |inner| inner.trim_start_matches('/'));
        if status == "failed" && tests.iter().all(|test| test.status != "failed") {
            ran.tally.set(file, TestState::Unloadable, &text::plain(&message));
        }
        for JestTest { ancestor_titles: mut titles, title, status, failure_messages } in tests {
            titles.retain(|title| !title.is_empty());
            titles.push(title);
            let name = format!("{file}::{}", titles.join(" > "));
            let message = text::plain(&failure_messages.unwrap_or_default().join("\n"));
            match &*status {
                "passed" => ran.tally.add(&name, TestState::Passed, ""),
                "failed" => ran.tally.add(&name, TestState::Failed, &message),
                _ if status == unfinished => {
                    ran.tally.saw(ReportState::Cut);
                    ran.tally.add(&name, TestState::Failed, NEVER_ENDED)
                }
                _ => ran.tally.add(&name, TestState::Skipped, ""),
            };
        }
    }
}

/// Removes what ties a run to earlier runs, ends it early, or would leave out the chosen tests.
pub fn prepare(command: &mut CommandLine, target: TestTarget) {
    let is_count = |text: &str| text.parse::<u32>().is_ok();
    if let Some(at) = command.args.windows(2).position(|w| w[0].text == "--bail" && is_count(&w[1].text)) {
        command.args.remove(at + 1);
    }
    command.remove(&STATEFUL).remove(&["--bail", "-b", "--json"]).take(&["--outputFile", "--changedSince"]);
    if !matches!(target, TestTarget::All) {
        command.take(&["--shard", "--testPathPattern", "--testPathPatterns"]);
        command.take_operands(SWITCHES);
        command.remove(&["--coverage", "--runTestsByPath"]);
    }
    if matches!(target, TestTarget::Attack(_)) {
        command.take(&NAME_FILTERS);
    }
}
