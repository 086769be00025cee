//! Every limit on size and count, in one place.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;
const GIB: u64 = 1024 * MIB as u64;

// Replies and patches

/// One reply of a seat, reasoning included.
pub const REPLY_BYTES: usize = 4 * MIB;
/// A file that a patch may edit.
pub const EDITED_FILE_BYTES: usize = 16 * MIB;
/// A diff given with `--patch`.
pub const PATCH_BYTES: usize = 32 * MIB;
/// The files of a change under review.
pub const REVIEWED_FILES: usize = 500;
/// A complaint read from standard input.
pub const COMPLAINT_BYTES: usize = MIB;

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
/// Tests whose usual time is not known are taken to hang when they print nothing for this long.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(90);
/// How often one trial is run again because files changed beneath it.
pub const DISTURBED_RUNS: usize = 8;
/// Failures kept by name for one trial.
pub const KEPT_FAILURES: usize = 50;

// Debates

pub const NAMED_SEATS: usize = 5;
pub const ATTACKS_PER_TURN: usize = 3;
/// Replies that a seat may have refused in one turn.
pub const TRIES_PER_TURN: usize = 3;
/// How often a request is sent again after a failure that may have been billed.
pub const BILLED_RETRIES: usize = 2;
/// What seats with no known price may use together, unless `max_tokens` is set.
pub const UNPRICED_TOKENS: u64 = 1_000_000;
/// The output limit of a request, unless the model's window, the budget or the user sets another.
pub const REPLY_TOKENS: usize = 32_000;
pub const LOOKS_PER_TURN: usize = 12;
/// The functions of a `guided` plan.
pub const PLANNED_FUNCTIONS: usize = 24;
/// A repo's notes; the oldest make way.
pub const KEPT_NOTES: usize = 200;
/// The first prompt of a turn, unless the model's window is smaller.
pub const PROMPT_TOKENS: usize = 12_000;
