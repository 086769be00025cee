//! Why a reply or a diff cannot be used.

use serde::Serialize;

use crate::record::{AttackState, Reserved};

/// The reason is only data here. `Templates::explain` words it, from the templates in prompts/, which know a
/// variant by its name in snake case.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "subject", rename_all = "snake_case")]
#[rustfmt::skip]
pub enum Refusal {
    // The reply is not the move that its turn asks for. These are worded in refusal.md.
    NoEdit,
    NoChange,
    NoCode,
    /// The patch equals the candidate with this id, which has failed.
    Repeated(String),
    /// The patch equals the candidate with this id, which the user has vetoed.
    Vetoed(String),
    NoAttack,
    NoRuling,
    NoRulings,
    NoChoice,
    /// A test defines its own copy of the function with this name.
    OwnCopy(String),
    NoWords,
    NoPlan,
    /// This entry of a plan lacks a signature or a description.
    BadFunction(String),
    /// A plan puts a function at this path, which a patch may not change.
    BadPlace(String),
    /// The calls in a plan go round in a circle from the function with this name.
    Cycle(String),
    /// The reply lacks the function with this name, which it was to write.
    NoFunction(String),

    /// A skeptic's tests have shown nothing about the patch. This is worded in mend.md, and all that follow are
    /// worded in refusal_details.md.
    InconclusiveTests { attacks: Vec<InconclusiveTest> },

    // The grammar of a reply.
    ReplyTooLarge { mib: usize },
    TooManyEdits { limit: usize },
    UnclosedFence,
    ReplaceWithoutSearch,
    SearchWithoutReplace,
    NotOneDivider,
    EnvelopeWithoutFile { line: String },
    UnclosedEnvelope,
    AddedLineWithoutPlus { line: String },
    MalformedToolCall,
    UnknownTool { name: String },
    UnknownLookUp { line: String },

    // Blocks of code, and where they belong.
    NoPath,
    EmptyBlock { path: String },
    BlockTooShort { path: String, block_lines: usize, file_lines: usize },
    NoTestInBlocks { path: String },
    FunctionInTwoFiles { first: String, second: String, name: String },
    NoFunctionInBlocks,
    TooManyItems { path: String, limit: usize },
    PlaceChangedTwice { path: String },
    AmbiguousItem { path: String, name: String, first_line: usize, second_line: usize },
    StrayStatement { path: String, line: String },
    AmbiguousHeading { path: String, name: String },
    CodeLeftOut { path: String, comment: String },
    CommentInPlaceOfCode { path: String, comment: String, count: usize, first_line: String },

    // Attacks.
    NotOnlyTests { path: String, why: NotATest },
    NoTestAdded,

    // Unified diffs.
    DiffTooLarge { mib: usize },
    EmptyDiff,
    ColouredDiff,
    NotADiff,
    HunkWithoutFile,
    DiffWithoutHunk { path: String },
    IncompleteDeletion { path: String },
    FileWouldBeTooLarge { path: String, mib: usize },
    DiffOmitsFiles { line: String },
    CombinedDiff,
    BinaryDiff { path: Option<String> },
    LinkOrSubmodule,
    PathNotUtf8 { path: String },
    UnfinishedHunk,

    // Paths and files. The first five hold the path with its control characters escaped.
    AbsolutePath { path: String },
    PathLeavesRepo { path: String },
    PathInGitFolder { path: String },
    InvalidPath { path: String },
    PathThroughFile { path: String, file: String, is_link: bool },
    CannotEdit { path: String, reason: Reserved },
    CannotCreate { path: String, reason: Reserved },
    UnknownPath { path: String, namesakes: Vec<String> },
    NoSuchFile { path: String },
    FileIsLink { path: String },
    FileTooLarge { path: String, mib: usize },
    FileExists { path: String },
    PathIsFolder { path: String },

    // Finding the place of an edit. A `listing` is numbered lines of the file.
    SearchTooCostly { path: String },
    EditsChangeNothing,
    WideEncoding { path: String },
    EditsOverlap { path: String, line: usize },
    UnreadableBytesChanged { path: String, line: usize },
    HunkWithoutContext { path: String },
    Misindented { path: String, line: usize, listing: String },
    AmbiguousMatch { path: String, lines: Vec<usize> },
    NoMatch { path: String, first_line: String, listing: String, lookalikes: Vec<String> },
}

/// A test that could not run, was flaky, or was ruled unrelated to the bug.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InconclusiveTest {
    pub paths: Vec<String>,
    pub state: AttackState,
    pub reason: Option<String>,
    pub error: Option<String>,
}

/// Why an attack may not touch a file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NotATest {
    RunnerSetting,
    /// The file is new, and neither its folder nor its name is that of a test.
    Misplaced,
    ChangesCode,
    ChangesUsersTests,
}
