//! The user's test command, and what is known about the runner behind it.

use super::addition::looks_like_test;
use super::canary::Canary;
use super::command_line::{CommandLine, only_sets_up, setup_of};
use super::crates::Crates;
use super::interface::Runner;
use super::recognise::{Programs, Started};
use super::results::{Ending, Results};
use super::runners::{RUNNERS, SCRIPT_EXTENSIONS};
use super::test_names::TestNames;
use super::words::{Word, listed};
use super::{paths, recognise, workspaces};
use crate::record::Files;

pub const COMPILED: &str = "c cc cpp cxx java";

pub struct TestCommand {
    pub(super) line: String,
    pub(super) dir: String,
    /// `None` for a command that is not recognised.
    pub(super) runner: Option<&'static dyn Runner>,
    /// With no runner, this has only the steps that set up a folder and an environment.
    pub(super) command: CommandLine,
    /// The runners that take an attack which the user's own runner cannot.
    stand_ins: Vec<Started>,
    /// C, C++ and Java test programs, in whose place an attack can be built.
    pub(super) test_programs: Vec<String>,
    pub(super) crates: Crates,
    /// Where the command runs a script in the packages of a workspace, the command for each of them.
    pub(super) members: Vec<TestCommand>,
    /// The package manager's call that those stand for.
    pub(super) workspace_call: CommandLine,
    /// Whether they are run in the place of that call.
    pub(super) drives_members: bool,
}

impl TestCommand {
    /// `dir` is where `line` runs, from the repo's root.
    pub fn recognise(line: &str, dir: &str, files: &dyn Files) -> Self {
        let (mut command, calls) = Self::without_members(line, dir, files);
        let members_of = |call: CommandLine| {
            let setup: String = call
                .before
                .iter()
                .filter(|step| only_sets_up(step))
                .map(|step| step.script() + " ")
                .collect();
            let member = |line: &String| Self::without_members(&format!("{setup}{line}"), dir, files).0;
            let members: Vec<_> = workspaces::lines(&call, files)?.iter().map(member).collect();
            members.iter().any(|member| member.name().is_some()).then_some((members, call))
        };
        let mut workspaces: Vec<_> = calls.into_iter().filter_map(members_of).collect();
        if command.name().is_none() && workspaces.len() == 1 {
            command.stop_driving();
            (command.members, command.workspace_call) = workspaces.remove(0);
            command.drives_members = true;
        }
        command.crates = Crates::of(files);
        command
    }

    /// Also returns the calls that the line makes on a workspace.
    fn without_members(line: &str, dir: &str, files: &dyn Files) -> (Self, Vec<CommandLine>) {
        let line = line.trim().to_owned();
        let dir = paths::join("", dir);
        let setup = setup_of(&line, &dir);
        let Programs { runners: started, workspace_calls } = recognise::programs(&line, &dir, files);
        let named: Vec<_> = started.iter().filter(|(runner, _)| runner.name().is_some()).collect();
        let (runner, command) = match (&named[..], &started[..]) {
            (&[(runner, command)], _) | ([], [(runner, command)]) => (Some(*runner), command.clone()),
            _ => (None, setup.clone()),
        };
        let are_built = runner.is_some_and(|runner| runner.runs_built_programs());
        let command = Self {
            stand_ins: stand_ins(started, &setup, files),
            test_programs: test_programs(&line, &command.folder, are_built, files),
            crates: Crates::default(),
            members: Vec::new(),
            workspace_call: CommandLine::default(),
            drives_members: false,
            line,
            dir,
            runner,
            command,
        };
        (command, workspace_calls)
    }

    /// From now on the command runs as one that is not recognised. Attacks still go through its runner.
    pub fn stop_driving(&mut self) {
        self.runner = None;
        self.drives_members = false;
        self.command = setup_of(&self.line, &self.dir);
    }

    /// The same, for a command that does not start the runner that was guessed, which can then take no attack.
    pub fn forget_runner(&mut self) {
        let guessed = self.name();
        self.stand_ins.retain(|(runner, _)| runner.name().is_none() || runner.name() != guessed);
        self.stop_driving();
    }

    /// Whether the `results` of all tests show that the command starts no runner of the kind that was guessed.
    pub fn was_misread(&self, results: &Results) -> bool {
        self.runner.is_some_and(|runner| runner.is_a_guess(&self.command))
            && results.tests.is_empty()
            && matches!(results.ending, Ending::CannotStart | Ending::Crashed)
    }

    /// The innermost package of a workspace that holds `path`.
    pub(super) fn member_holding(&self, path: &str) -> Option<&Self> {
        let around =
            self.members.iter().filter(|member| paths::inside(&member.command.folder, path).is_some());
        around.max_by_key(|member| member.command.folder.len())
    }

    /// The user's own runner. In a workspace that is the first package's that has one.
    fn driven(&self) -> Option<&'static dyn Runner> {
        let members = self.members.iter().filter(|member| self.drives_members && member.name().is_some());
        self.runner.or_else(|| members.filter_map(|member| member.runner).next())
    }

    /// The runner's name, or `None` for a command that is not driven.
    pub fn name(&self) -> Option<&'static str> {
        self.driven()?.name()
    }

    /// Whether a selection of named tests runs less than everything.
    pub fn can_choose(&self) -> bool {
        self.driven().is_some_and(|runner| runner.can_choose())
    }

    /// See [`Runner::sees_exits`].
    pub fn sees_exits(&self) -> bool {
        self.driven().is_some_and(|runner| runner.sees_exits()) && self.members.iter().all(Self::sees_exits)
    }

    /// The endings of the files of its tests, if a runner is known.
    pub fn extensions(&self) -> &'static [&'static str] {
        self.runner.map_or(&[], |runner| runner.extensions())
    }

    pub(super) fn runs_built_programs(&self) -> bool {
        self.runner.is_some_and(|runner| runner.runs_built_programs())
    }

    /// The argument by which the command picks tests within their files, if it has one.
    pub fn filter(&self) -> Option<String> {
        let Some(runner) = self.runner else { return self.members.iter().find_map(Self::filter) };
        match runner.filter_options().iter().find(|option| self.command.has(&[option])) {
            Some(option) => Some((*option).into()),
            None => runner.filter_operand(&self.command),
        }
    }

    /// The files among `test_files` that did not run. `named` are the files that the command or its scripts name.
    pub fn files_left_out<'a>(
        &self,
        test_files: &[&'a str],
        named: &[&str],
        results: &Results,
    ) -> Vec<&'a str> {
        // Where a test's name does not tell its file, only a command that names some files leaves others out.
        let names_tell_files = self.can_choose() && !self.runs_built_programs();
        if !names_tell_files && !test_files.iter().any(|path| self.line.contains(paths::file_name(path))) {
            return Vec::new();
        }
        let names = TestNames::new(results, &self.command.folder);
        let has_run = |path: &str| match self.driven() {
            Some(runner) => runner.has_run(path, &names),
            None => names.mention_stem_of(path),
        };
        test_files.iter().copied().filter(|path| !named.contains(path) && !has_run(path)).collect()
    }

    /// The source of a canary for the new file `path`. `None` where the project's style of test is not known.
    pub fn canary(&self, path: &str, passes: bool, files: &dyn Files) -> Option<String> {
        if let Some(member) = self.member_holding(path) {
            return member.canary(path, passes, files);
        }
        let extension = paths::extension(path);
        let speaks_it = |runner: &dyn Runner| runner.extensions().contains(&extension);
        let at_hand = self.find_runner(speaks_it).map(|(runner, _)| runner);
        let canary =
            Canary { path, passes, files, has_runner: at_hand.is_some(), test_programs: &self.test_programs };
        if SCRIPT_EXTENSIONS.contains(&extension) {
            return Some(format!("exit {};\n", canary.status()));
        }
        at_hand.or_else(|| RUNNERS.iter().copied().find(|runner| speaks_it(*runner)))?.canary(&canary)
    }

    /// The user's own runner if it is `wanted`, or else the first stand-in that is.
    pub(super) fn find_runner(
        &self,
        wanted: impl Fn(&dyn Runner) -> bool,
    ) -> Option<(&'static dyn Runner, &CommandLine)> {
        if let Some(runner) = self.runner
            && wanted(runner)
        {
            return Some((runner, &self.command));
        }
        let (runner, command) = self.stand_ins.iter().find(|(runner, _)| wanted(*runner))?;
        Some((*runner, command))
    }
}

/// The runners that the command starts, then those that the project's files suggest.
fn stand_ins(mut started: Vec<Started>, setup: &CommandLine, files: &dyn Files) -> Vec<Started> {
    // Of two runners in one line, the second does not need the first to have passed.
    if started.len() > 1 {
        for (_, command) in &mut started {
            command.before.retain(only_sets_up);
        }
    }
    for &runner in RUNNERS {
        if let Some(start) = runner.stand_in(files, &setup.folder) {
            let mut command = setup.clone();
            command.launcher.push(Word { raw: start.into(), text: start.into() });
            started.push((runner, command));
        }
    }
    started
}

/// The compiled test programs that the command names, or the script or Makefile that it runs.
/// If they `are_built` by a build system, the command names none, and every source is considered.
fn test_programs(line: &str, folder: &str, are_built: bool, files: &dyn Files) -> Vec<String> {
    let named = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| c.is_whitespace() || "'\";&|()=:".contains(c));
        // Java starts a program by the name of its class.
        let names = words.flat_map(|word| [word.to_owned(), format!("{}.java", word.replace('.', "/"))]);
        names.map(|name| paths::join(folder, &name)).filter(|path| paths::exists(files, path)).collect()
    };
    let mut paths = named(line);
    let makefile = line.contains("make").then(|| paths::join(folder, "Makefile"));
    let scripts = paths.iter().filter(|path| !listed(COMPILED, paths::extension(path))).chain(&makefile);
    let scripts: Vec<_> = scripts.filter_map(|path| paths::text(files, path)).collect();
    paths.extend(scripts.iter().flat_map(|script| named(script)));
    if are_built {
        paths = files.paths().to_vec();
    }
    paths.retain(|path| listed(COMPILED, paths::extension(path)));
    let has_main = |path: &String| paths::text(files, path).is_some_and(|text| text.contains("main("));
    let (named_as_tests, others): (Vec<_>, _) = paths.into_iter().partition(|path| looks_like_test(path));
    if named_as_tests.is_empty() && !are_built {
        return others.into_iter().filter(has_main).collect();
    }
    // Beside a test program, a file such as `test_util.c` is only its helper.
    let programs: Vec<_> = named_as_tests.iter().filter(|path| has_main(path)).cloned().collect();
    if programs.is_empty() { named_as_tests } else { programs }
}
