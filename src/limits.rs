//! The limits that a user can meet, in one place. docs/limits.md states them.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;
const GIB: u64 = 1024 * MIB as u64;

// Replies and patches

/// One reply of a seat, reasoning included.
pub const REPLY_BYTES: usize = 4 * MIB;
/// A model that ends on one passage this often in a row, and for this long, will not stop by itself.
pub const REPEATS: usize = 4;
pub const REPEATED_BYTES: usize = 2 * KIB;
pub const REPEATED_PASSAGE_BYTES: usize = KIB;
/// Each edit costs a pass over its file.
pub const EDITS_PER_REPLY: usize = 1000;
/// Anything longer, or with more brackets, is data and not a closing block.
pub const CLOSING_BYTES: usize = 64 * KIB;
pub const CLOSING_BRACKETS: usize = 100;
/// A file that a patch may edit.
pub const EDITED_FILE_BYTES: usize = 16 * MIB;
/// A diff given with `--patch`.
pub const PATCH_BYTES: usize = 32 * MIB;
/// The files of a change under review.
pub const REVIEWED_FILES: usize = 500;
/// A complaint read from standard input.
pub const COMPLAINT_BYTES: usize = MIB;
pub const CONFIG_BYTES: u64 = MIB as u64;

/// A file of tasks, and one row of it or of the input of `score`.
pub const ROWS_FILE_BYTES: usize = 1024 * MIB;
pub const ROW_BYTES: usize = 16 * MIB;

// Source code

/// A larger file is not parsed for functions or searched.
pub const PARSED_FILE_BYTES: usize = 2 * MIB;
/// A larger uncommitted file gets no private copy, and is used as it is.
pub const KEPT_FILE_BYTES: u64 = 256 * MIB as u64;

// Test reports

/// One report file of a test runner.
pub const REPORT_BYTES: usize = 64 * MIB;
/// The XML parser recurses, so a report nested deeper is refused.
pub const REPORT_DEPTH: usize = 100;
pub const SUBTEST_DEPTH: usize = 64;
/// The rest of a longer line of test output is dropped.
pub const OUTPUT_LINE_BYTES: usize = 16 * KIB;

// Trials

/// How much of a trial's output is kept: a quarter from its head and the rest from its tail.
pub const KEPT_OUTPUT_BYTES: usize = 128 * KIB;
/// A command that prints more is ended.
pub const OUTPUT_BYTES: u64 = 2 * GIB;
/// A command is ended when free disk space has fallen by this much while it ran.
pub const TRIAL_DISK_BYTES: u64 = 64 * GIB;
/// Or when it has taken this much and less than this is left.
pub const DISK_RESERVE_BYTES: u64 = GIB / 4;
pub const TRIAL_PROCESSES: usize = 2048;
/// A build, or tests whose usual time is not known.
pub const LONGEST_COMMAND: Duration = Duration::from_secs(3600);
/// Tests whose usual time is not known are ended when they print nothing for this long.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(300);
/// How often a fix's complaint must pass with the patch and fail without it. `repeat_time` may add to that.
pub const CONTROL_RUNS: usize = 4;
pub const MOST_CONTROL_RUNS: usize = 20;
/// A suite that takes longer runs whole only as the baseline and in the closing trial.
pub const SLOW_SUITE: Duration = Duration::from_secs(5);
/// A run that takes longer is repeated less often.
pub const SLOW_RUN: Duration = Duration::from_secs(30);
pub const SLOW_CONTROL_RUNS: usize = 2;
/// How often one trial is run again because files changed beneath it.
pub const DISTURBED_RUNS: usize = 8;
/// Failures kept by name for one trial.
pub const KEPT_FAILURES: usize = 50;

// Comparing behaviour

/// The recorded calls that are read. Those that reach the change come first.
pub const RECORDED_BYTES: usize = 12 * MIB;
/// A varied call that takes longer is given up.
pub const VARIED_CALL_TIME: Duration = Duration::from_millis(250);
/// A call is said to hang only if it has once taken this long.
pub const HANG_SECONDS: u64 = 1;
pub const SHOWN_DIFFERENCES: usize = 10;
/// Of a longer value, the part that differs is shown.
pub const SHOWN_VALUE_CHARS: usize = 160;

// Debates

pub const NAMED_SEATS: usize = 5;
pub const ATTACKS_PER_TURN: usize = 3;
/// The findings and differences of a review on which a judge rules at once.
pub const RULINGS_PER_TURN: usize = 20;
/// Replies that a seat may have refused in one turn.
pub const TRIES_PER_TURN: usize = 3;
/// How often a request is sent again after a failure that may have been billed.
pub const BILLED_RETRIES: usize = 2;
/// What seats with no known price may use together, unless `max_tokens` is set.
pub const UNPRICED_TOKENS: u64 = 1_000_000;
/// The output limit of a request, unless the model, what is left of the budget or the user sets another.
pub const REPLY_TOKENS: usize = 32_000;
pub const LOOKS_PER_TURN: usize = 12;
/// The functions of a `guided` plan.
pub const PLANNED_FUNCTIONS: usize = 24;
/// A repo's notes; the oldest make way.
pub const KEPT_NOTES: usize = 200;
/// The rulings on differences that are remembered for a repo; the oldest make way.
pub const KEPT_RULINGS: usize = 1000;
/// The first prompt of a turn, unless the model's window is smaller.
pub const PROMPT_TOKENS: usize = 12_000;

// Coding agents

/// One turn of an agent in a seat.
pub const AGENT_TURN_TIME: Duration = Duration::from_secs(20 * 60);
pub const AGENT_TOOL_CALLS: usize = 100;
/// The share of the budget that one turn may spend, where the agent takes such a limit.
pub const AGENT_BUDGET_SHARE: f64 = 0.5;
/// One message of an agent, which may hold a whole file twice.
pub const AGENT_MESSAGE_BYTES: usize = 64 * MIB;
/// After this long, a call over MCP answers with an id to wait on.
pub const TOOL_CALL_TIME: Duration = Duration::from_secs(45);
pub const AGENTS_DEBATES_AT_ONCE: usize = 4;
/// The patches and tests of one `try`.
pub const HANDED_IN_BY_AGENT: usize = 32;
/// The review of a stop hook, which agents end after ten minutes.
pub const HOOK_TIME: Duration = Duration::from_secs(9 * 60);

#[test]
fn the_manual_states_the_sizes() {
    let mib = |bytes: usize| format!("{} MiB", bytes / MIB);
    for (what, limit) in [
        ("A reply", format!("{}, and {EDITS_PER_REPLY} edits", mib(REPLY_BYTES))),
        ("Its closing JSON block", format!("{} KiB, and {CLOSING_BRACKETS} brackets", CLOSING_BYTES / KIB)),
        ("A file that a patch edits", mib(EDITED_FILE_BYTES)),
        ("A file that is parsed or searched", mib(PARSED_FILE_BYTES)),
        ("A diff file", mib(PATCH_BYTES)),
        ("A change under review", format!("{REVIEWED_FILES} files")),
        ("A complaint", mib(COMPLAINT_BYTES)),
        ("A configuration file", mib(CONFIG_BYTES as usize)),
        ("A task file", format!("{}, and {} a row", mib(ROWS_FILE_BYTES), mib(ROW_BYTES))),
        ("A runner's report", format!("{}, and {REPORT_DEPTH} levels of XML", mib(REPORT_BYTES))),
        ("TAP subtests", format!("{SUBTEST_DEPTH} levels")),
        ("A line of test output", format!("{} KiB", OUTPUT_LINE_BYTES / KIB)),
        ("A trial's output", format!("{} GiB", OUTPUT_BYTES / GIB)),
        ("A trial's processes", TRIAL_PROCESSES.to_string()),
        ("A trial's disk", format!("{} GiB", TRIAL_DISK_BYTES / GIB)),
    ] {
        let row = format!("| {what} | {limit} |");
        assert!(include_str!("../docs/limits.md").contains(&row), "{row}");
    }
}
