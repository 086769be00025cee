//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::agent_setup::CallingAgent;
use super::bench::BenchArgs;
use super::options::Options;
use super::output_mode::{FormatFlags, OutputMode, ResultFormat};
use super::prune::PruneArgs;
use super::training::{ExportArgs, RestateArgs, ScoreArgs};
use crate::record::{AcceptAs, Destination, Severity};

/// Models debate a bug in your git repo, and an objection counts only when it is a test that ran.
///
/// With no command, it runs your tests and offers to fix those that fail, or to review your work.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, max_term_width = 110, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    pub action: Option<CliCommand>,
    /// What is wrong, in your own words; "-" reads it from standard input
    pub complaint: Option<String>,
    #[command(flatten)]
    pub options: Options,
}

const EXIT_STATUS: &str = "Exit status: 0 fixed; 1 contested, needs_approval or unfixed; 2 bad arguments or \
    configuration; 3 not_reproduced; 4 stopped.";

#[derive(Subcommand)]
pub enum CliCommand {
    /// Show what a change does to behaviour, and attack it: uncommitted work, a commit, a range or a --patch
    #[command(after_help = "It needs no model, and with --rounds 0 asks none.\n\
        Exit status: 0 clean or changed; 1 faulty; 2 bad arguments or nothing to review; 4 stopped.")]
    Review(ReviewArgs),
    /// Fix a bug with no screen, and print the patch
    #[command(after_help = EXIT_STATUS)]
    Run {
        /// What is wrong, in your own words; "-" reads it from standard input
        complaint: Option<String>,
        #[command(flatten)]
        result_options: ResultOptions,
        #[command(flatten)]
        options: Options,
    },
    /// Hold a real debate on a small bug in a throwaway repo
    Demo {
        /// Show no screen, and print the result as one JSON object
        #[arg(long)]
        json: bool,
        /// Play back model-written replies for two seats; the trials are real
        #[arg(long, conflicts_with_all = ["seats", "judge"])]
        recorded: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Write the patch of an earlier debate to your files
    Apply {
        /// The debate's id, its start or end, or "last"
        id: String,
        /// The candidate to write; needed unless the outcome was `fixed`
        #[arg(long, value_name = "ID")]
        candidate: Option<String>,
        /// Also write the attacks that it passes, as regression tests; of a review with no patch, write its tests
        #[arg(long)]
        keep_attacks: bool,
        /// Also commit those files, with your hooks and signing
        #[arg(long)]
        commit: bool,
        /// Save it as a new patch file, and leave your files alone
        #[arg(long, value_name = "FILE", conflicts_with = "commit")]
        save: Option<PathBuf>,
    },
    /// Take back the last accept in this repo
    Undo,
    /// List this repo's debates, newest first
    Log {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
        /// How many to list
        #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
        max_count: usize,
    },
    /// Print a debate's verdict, evidence and patch
    Show {
        #[command(flatten)]
        debate: DebateArg,
        #[command(flatten)]
        format: FormatFlags,
    },
    /// Go on with a debate after a quit, a kill or a limit, without paying again for finished turns
    #[command(after_help = EXIT_STATUS)]
    Resume {
        #[command(flatten)]
        debate: DebateArg,
        /// Tell every seat this from now on
        #[arg(long, value_name = "TEXT")]
        steer: Option<String>,
        #[command(flatten)]
        result_options: ResultOptions,
        #[command(flatten)]
        options: Options,
    },
    /// Show the seats, the test command, the sandbox and every setting, with a fix for whatever is wrong
    #[command(after_help = "It asks no model and runs no test. Exit status: 0 if nothing is wrong, else 1.")]
    Doctor {
        #[command(flatten)]
        options: Options,
    },
    /// Write a commented file of your settings, or set a coding agent up to call rdebate
    Init {
        /// Write this repo's files instead of your own
        #[arg(long)]
        repo: bool,
        /// Give this agent the MCP server and the stop hook
        #[arg(long, value_name = "NAME", ignore_case = true)]
        agent: Option<CallingAgent>,
        /// Take those two out of the agent's settings again
        #[arg(long, requires = "agent")]
        undo: bool,
    },
    /// Follow a running debate, read-only
    Watch(DebateArg),
    /// Step through an earlier debate
    Replay(DebateArg),
    /// Run one attack or difference of an earlier debate on your files as they are now
    #[command(after_help = "Exit status: 0 if it passes, and otherwise 1.")]
    Rerun {
        /// The debate's id, its start or end, or "last"
        id: String,
        /// The id of its test, such as T1
        attack: String,
    },
    /// Serve the tools review, debate, try and wait to a coding agent, over MCP
    Mcp,
    /// Be a coding agent's stop hook: review its work, and send it back for a grave finding
    #[command(after_help = "It reads the hook's JSON on standard input. Exit status: always 0.")]
    Hook,
    /// List or delete this repo's notes of your rulings and accepted fixes
    Notes {
        /// Delete the notes with these ids
        #[arg(long, value_name = "ID", num_args = 1..)]
        delete: Vec<String>,
        /// Delete them all
        #[arg(long, conflicts_with = "delete")]
        clear: bool,
        /// Print a JSON array
        #[arg(long, conflicts_with_all = ["delete", "clear"])]
        json: bool,
    },
    /// Show how each model has fared, by role and language
    Ratings {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Remove this repo's old debates; undo, notes and ratings stay
    Prune(PruneArgs),
    /// Measure whether debate pays: hold one on each task under each --protocol, and score it on hidden tests
    #[command(
        after_help = "Exit status: 0 done; 1 worse than --against; 2 bad arguments or tasks; 4 stopped."
    )]
    Bench(BenchArgs),
    /// Write debates as training data, in JSON Lines that Hugging Face TRL loads
    #[command(
        after_help = "Some vendors forbid training on their models' output; --not-model leaves it out.\n\
        Exit status: 0 written; 1 no row; 2 bad arguments or history."
    )]
    Export(ExportArgs),
    /// Reward replies by really trying them: reads requests and writes rewards, one JSON object a line
    #[command(
        after_help = "A request: {\"debate\": FOLDER, \"role\": \"proposer\", \"reply\": TEXT}, with the \
        `debate` of a row of `export --format rl`."
    )]
    Score(ScoreArgs),
    /// Have models restate solved cases in other languages, and keep those whose bug fails and whose fix passes
    Restate(RestateArgs),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man {
        /// Write a page for every command to this folder instead
        folder: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct ReviewArgs {
    /// A commit such as HEAD, or a range such as main.. [default: uncommitted work]
    pub revisions: Option<String>,
    /// What the change is meant to do
    #[arg(long, value_name = "TEXT")]
    pub about: Option<String>,
    /// The change is meant to keep all behaviour, so any difference is a fault
    #[arg(long)]
    pub refactor: bool,
    /// The least grade of a finding that makes the change faulty: low, medium or high
    #[arg(long, value_name = "SEVERITY", default_value = "low", value_parser = severity)]
    pub fail_on: Severity,
    #[command(flatten)]
    pub format: FormatFlags,
    #[command(flatten)]
    pub options: Options,
}

fn severity(word: &str) -> Result<Severity, &'static str> {
    let grades = [Severity::Low, Severity::Medium, Severity::High];
    grades
        .into_iter()
        .find(|grade| word.eq_ignore_ascii_case(&grade.to_string()))
        .ok_or("give low, medium or high")
}

#[derive(Args)]
pub struct DebateArg {
    /// The debate's id, its start or end, or "last"
    #[arg(default_value = "last")]
    pub id: String,
}

/// What becomes of the result when there is no screen.
#[derive(Args)]
pub struct ResultOptions {
    /// Print the result as one JSON object, in place of the patch
    #[arg(long)]
    pub json: bool,
    /// Write the patch to your files if the outcome is `fixed`
    #[arg(long)]
    pub apply: bool,
    /// With --apply, also write the attacks that the patch passes, as regression tests
    #[arg(long, requires = "apply")]
    keep_attacks: bool,
    /// With --apply, also commit those files, with your hooks and signing
    #[arg(long, requires = "apply")]
    commit: bool,
}

impl ResultOptions {
    pub fn output_mode(&self) -> OutputMode {
        OutputMode::Lines {
            format: if self.json { ResultFormat::Json } else { ResultFormat::Text },
            apply: self.apply.then(|| accept_as(self.keep_attacks, self.commit, None)),
        }
    }
}

pub fn accept_as(keep_attacks: bool, commit: bool, save: Option<PathBuf>) -> AcceptAs {
    let written = if commit { Destination::Commit } else { Destination::WorkingTree };
    AcceptAs { keep_attacks, destination: save.map_or(written, Destination::PatchFile) }
}
