//! Every limit on size and count, in one place.

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

// Replies and patches

/// One reply of a seat, reasoning included.
pub const REPLY_BYTES: usize = 4 * MIB;
/// A file that a patch may edit.
pub const EDITED_FILE_BYTES: usize = 16 * MIB;
/// A diff given with `--patch`.
pub const PATCH_BYTES: usize = 32 * MIB;

// Source code

/// A larger file is not parsed for functions or searched.
pub const PARSED_FILE_BYTES: usize = 2 * MIB;

// Test reports

/// One report file of a test runner.
pub const REPORT_BYTES: usize = 64 * MIB;
/// The rest of a longer line of test output is dropped.
pub const OUTPUT_LINE_BYTES: usize = 16 * KIB;

// Trials

/// How much of a trial's output is kept: a quarter from its head and the rest from its tail.
pub const KEPT_OUTPUT_BYTES: usize = 128 * KIB;

// Debates

pub const ATTACKS_PER_TURN: usize = 3;
