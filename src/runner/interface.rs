//! What rdebate asks of a test runner. Each default suits a runner that has nothing special to say.

use futures_util::future::BoxFuture;

use super::addition::Addition;
use super::canary::Canary;
use super::command_line::CommandLine;
use super::crates::Crates;
use super::job::{OutputReader, Ran, TestJob, TestTarget};
use super::project_folder::ProjectFolder;
use super::test_names::TestNames;
use super::words::Word;
use crate::problem::Result;
use crate::record::Files;

pub trait Runner: Sync {
    /// The name that the user is shown. An interpreter that only runs a script has none: the user's command is
    /// then run as it is, and [`Self::run`] is asked only for attacks.
    fn name(&self) -> Option<&'static str>;

    /// The extensions of its test files, the usual one first. Runners of one language give the same list.
    fn extensions(&self) -> &'static [&'static str];

    /// The words with which a command line starts it.
    fn starts(&self) -> &'static [&'static str] {
        &[]
    }

    /// If an interpreter's arguments start this runner, how many of them it takes to name it.
    fn started_by(&self, _interpreter: Interpreter<'_>) -> Option<usize> {
        None
    }

    /// Whether `command` may well start some other runner, as `rake test` may.
    fn is_a_guess(&self, _command: &CommandLine) -> bool {
        false
    }

    /// The test command of a project whose manifest asks for this runner.
    fn detect(&self, _project: &ProjectFolder<'_>) -> Option<String> {
        None
    }

    /// The test command for this runner's test files where no manifest, Makefile or script gives one.
    fn detect_loose_tests(&self, _project: &ProjectFolder<'_>) -> Option<String> {
        None
    }

    /// The command that runs an attack in `folder` when the user's own runner cannot, if the project allows one.
    fn stand_in(&self, _files: &dyn Files, _folder: &str) -> Option<&'static str> {
        None
    }

    /// Runs `target` with the user's `command`, changed so that it reports each test and does not stop early.
    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>>;

    /// The user's command with what it needs to run the tree's code, if it needs anything.
    fn as_typed(&self, _command: &CommandLine, _is_offline: bool) -> Option<String> {
        None
    }

    /// Whether it can run some named tests without the others.
    fn can_choose(&self) -> bool {
        self.name().is_some()
    }

    /// Whether code that exits with status 0 in a test is seen to have cut it short. Where each test is a
    /// process, as Rust's doctests are, or where a report need not say how long it is, that looks like a pass.
    fn sees_exits(&self) -> bool {
        false
    }

    /// How a JavaScript test has to be written for it.
    fn script_style(&self) -> ScriptStyle {
        ScriptStyle::default()
    }

    /// The options by which a command picks tests within their files.
    fn filter_options(&self) -> &'static [&'static str] {
        &[]
    }

    /// An argument that picks tests within their files, and is no option.
    fn filter_operand(&self, _command: &CommandLine) -> Option<String> {
        None
    }

    /// Whether the names of the tests that ran show that the file at `path` ran.
    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.mention_stem_of(path)
    }

    /// The source of the smallest test in its style, or `None` where the project's style is not known.
    fn canary(&self, canary: &Canary<'_>) -> Option<String>;

    /// Whether tests may stand in any source file, whatever its name.
    fn finds_tests_anywhere(&self) -> bool {
        false
    }

    /// Whether an attack is a plain script that this runner takes, though others of its language would not.
    fn takes_plain_script(&self, _files: &[Addition]) -> bool {
        false
    }

    /// Whether each file of an attack is a program of its own, which counts as one test if it reports none.
    fn runs_files_apart(&self) -> bool {
        false
    }

    /// What [`Self::run`] is given of an attack that has these `tests` among `all` its files.
    /// `None` if the runner would not find the attack.
    fn attack_files<'a>(&self, tests: &'a [Addition], _all: &'a [Addition]) -> Option<&'a [Addition]> {
        Some(tests)
    }

    /// Whether it runs programs in a build folder, so that neither its folder nor its tests' names lead to sources.
    fn runs_built_programs(&self) -> bool {
        false
    }

    /// `command`, narrowed to the tests of the program whose source has this `stem`, if it can be.
    fn for_program(&self, _command: &CommandLine, _stem: &str) -> Option<CommandLine> {
        None
    }

    /// The command that fetches the dependencies in a manifest of this file name.
    fn fetch(&self, _manifest: &str) -> Option<&'static str> {
        None
    }

    /// Prepares for a command `line` that is not driven and may start this runner, and returns a shell
    /// statement to put before it. `is_in_project` is whether the command or the project's files point to the runner.
    fn prepare_undriven(&self, _job: &mut TestJob<'_>, _line: &str, _is_in_project: bool) -> Option<String> {
        None
    }

    /// For an interpreter, the user's own `command` with helpers that watch the script.
    fn watch_script(&self, _job: &mut TestJob<'_>, _command: &CommandLine) -> Option<String> {
        None
    }

    /// Readers that can tell its output from that of any other program, for a command that is not driven.
    fn overhear<'a>(&self, _crates: &'a Crates, _folder: &str) -> Vec<Box<dyn OutputReader + 'a>> {
        Vec::new()
    }

    /// Where it keeps its settings in a manifest of this file name, which a patch may otherwise change.
    fn keys_in(&self, _manifest: &str) -> Option<ManifestKeys> {
        None
    }

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }
}

/// An interpreter in a command line.
#[derive(Clone, Copy)]
pub enum Interpreter<'a> {
    /// `args` begin at `-m`, `-c` or the script. `source` is the script's text, or is empty.
    Python {
        args: &'a [Word],
        source: &'a str,
    },
    Node {
        args: &'a [Word],
    },
    /// `source` is the text of the script, or what follows `-e`.
    Ruby {
        source: &'a str,
    },
    Rake {
        runs_specs: bool,
    },
}

impl Interpreter<'_> {
    /// Whether this is `python -m MODULE`.
    pub fn runs_module(self, module: &str) -> bool {
        matches!(self, Self::Python { args: [option, name, ..], .. } if option.text == "-m" && name.text == module)
    }
}

/// The part of a manifest that belongs to a runner.
#[derive(Clone, Copy)]
pub enum ManifestKeys {
    /// Space-separated dotted keys, in which `*` is each table of an array.
    Toml(&'static str),
    /// Space-separated keys at the top of package.json.
    PackageJson(&'static str),
    /// A pattern for each setting. One that ends in a bracket runs on to the bracket that closes it.
    Text(&'static str),
}

/// The names by which a runner shows in a repo and in output. Each field but the last is a space-separated list.
#[derive(Default)]
pub struct Footprint {
    /// Globs for its settings files, in any folder.
    pub settings_files: &'static str,
    /// Its programs, if their file arguments are all tests.
    pub programs: &'static str,
    /// The scripts that a project keeps in order to start it.
    pub wrapper_scripts: &'static str,
    /// The beginnings of the environment variables by which code could tell that it is under test.
    pub variables: &'static str,
    /// The JavaScript globals by which code could tell the same.
    pub globals: &'static str,
    pub node_modules: &'static str,
    pub python_modules: &'static str,
    /// The other modules that it loads, which a new file of the same name would replace.
    pub python_dependencies: &'static str,
    /// Patterns for what acts on other tests even from a new function.
    pub hooks: &'static str,
    /// The words with which a command leaves out Rust's doctests.
    pub without_doctests: &'static str,
    /// What begins the lines of a failure that are the error itself, if it marks them.
    pub error_prefix: Option<&'static str>,
}

/// The default is a plain script, which fails by throwing.
#[derive(Default)]
pub struct ScriptStyle {
    /// Whether each test is declared with `it`.
    pub declares_tests: bool,
    /// The module from which `it` is imported, unless the runner makes it a global.
    pub module: Option<&'static str>,
    /// Whether an import of a TypeScript file has to name its extension.
    pub imports_name_extensions: bool,
}
