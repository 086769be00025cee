//! Django's own test runner, which runs inside a driver script.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::events::HelperPlan;
use crate::runner::interface::{Footprint, Interpreter, Runner};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::project_folder::{ProjectFolder, entries};
use crate::runner::python::PythonSource;
use crate::runner::results::{Ending, Exit};
use crate::runner::words::{Word, quote};
use crate::runner::{events, paths, python};

/// The driver's status when the project's own code does not load.
const UNLOADABLE: Exit = Exit::Code(70);

/// What a script has in it if it starts the runner with no `test` among its arguments.
const SIGNS_OF_RUNNER: [&str; 4] =
    ["DiscoverRunner", "get_runner", "execute_from_command_line", "call_command"];

pub struct Django;

impl Runner for Django {
    fn name(&self) -> Option<&'static str> {
        Some("Django")
    }

    fn extensions(&self) -> &'static [&'static str] {
        python::EXTENSIONS
    }

    fn starts(&self) -> &'static [&'static str] {
        &["manage.py test", "django-admin test"]
    }

    fn started_by(&self, interpreter: Interpreter<'_>) -> Option<usize> {
        let Interpreter::Python { args, source } = interpreter else { return None };
        let is_test = |at: usize| args.get(at).is_some_and(|word| word.text == "test");
        let starts_it = match args.first()?.program() {
            "-m" => interpreter.runs_module("django") && is_test(2),
            "manage.py" => is_test(1),
            _ => starts_runner(source),
        };
        starts_it.then_some(0)
    }

    fn is_a_guess(&self, _command: &CommandLine) -> bool {
        // A project may name a runner of its own, which need not report as Django's does.
        true
    }

    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        if uses_pytest(|name| project.text(name)) {
            return None;
        }
        let python = PythonSource::find(project).command();
        let has = |name: &str, sign: &str| project.text(name).is_some_and(|text| text.contains(sign));
        if let Some(script) = ["runtests.py", "run_tests.py", "tests/runtests.py"]
            .into_iter()
            .find(|name| project.text(name).is_some_and(|source| starts_runner(&source)))
        {
            return Some(format!("{python} {script}"));
        } else if has("manage.py", "django") {
            return Some(format!("{python} manage.py test"));
        } else if let Some(module) = ["tests.settings", "tests.test_settings", "test_settings"]
            .into_iter()
            .find(|module| has(&format!("{}.py", module.replace('.', "/")), "INSTALLED_APPS"))
        {
            return Some(format!("{python} -m django test --settings {module}"));
        }
        detect_below(project)
    }

    fn stand_in(&self, files: &dyn Files, folder: &str) -> Option<&'static str> {
        let text = |name: &str| paths::text(files, &paths::join(folder, name));
        (text("manage.py")?.contains("django") && !uses_pytest(text)).then_some(python::ANY_PYTHON)
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(run(job, command, target))
    }

    fn as_typed(&self, command: &CommandLine, _is_offline: bool) -> Option<String> {
        // A trial that was killed has left its test database, and Django would ask what to do with it.
        let is_management = command.launcher.iter().chain(&command.args).any(|word| word.text == "test");
        let would_ask = is_management && !command.has(&["--noinput", "--no-input"]);
        would_ask.then(|| command.clone().add(["--noinput"]).script())
    }

    fn sees_exits(&self) -> bool {
        true
    }

    fn filter_options(&self) -> &'static [&'static str] {
        &["-k", "--tag", "--exclude-tag"]
    }

    fn filter_operand(&self, command: &CommandLine) -> Option<String> {
        python::class_operand(command)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(format!(
            "from django.test import SimpleTestCase\n\n\nclass Canary(SimpleTestCase):\n    \
             def test_canary(self):\n        self.assertEqual({}, 0)\n",
            canary.status()
        ))
    }

    fn footprint(&self) -> Footprint {
        Footprint { settings_files: "manage.py", ..Footprint::default() }
    }
}

fn starts_runner(source: &str) -> bool {
    source.contains("django")
        && source.contains("test")
        && !source.contains("pytest")
        && SIGNS_OF_RUNNER.iter().any(|sign| source.contains(sign))
}

/// Whether the project has settings for pytest, as one that uses pytest-django must.
fn uses_pytest(text: impl Fn(&str) -> Option<String>) -> bool {
    let sections =
        [("pyproject.toml", "[tool.pytest"), ("setup.cfg", "[tool:pytest]"), ("tox.ini", "[pytest]")];
    ["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"]
        .into_iter()
        .any(|name| text(name).is_some())
        || sections.iter().any(|(name, section)| text(name).is_some_and(|text| text.contains(section)))
}

/// Many repos keep their one site in a folder of its own.
fn detect_below(project: &ProjectFolder<'_>) -> Option<String> {
    let is_site = |folder: &std::path::PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        folder.join("manage.py").is_file()
            && !["example", "demo", "sample"].iter().any(|it| name.contains(it))
    };
    let sites: Vec<_> = entries(project.folders[0]).filter(is_site).collect();
    let [site] = &sites[..] else { return None };
    let folders = [&[site.as_path()], project.folders].concat();
    let inner = ProjectFolder { folders: &folders };
    if uses_pytest(|name| inner.text(name))
        || python::test_folder(project).is_some_and(|it| !site.ends_with(it))
    {
        return None;
    }
    let python = PythonSource::find(&inner).command();
    Some(format!("cd {} && {python} manage.py test", quote(site.file_name()?.to_str()?)))
}

/// Spells `./manage.py test` and `django-admin test` as the interpreter and its arguments.
fn name_interpreter(command: &mut CommandLine) {
    let is_program = |word: &Word| matches!(word.program(), "manage.py" | "django-admin");
    let Some(at) = command.launcher.iter().position(is_program) else { return };
    let mut words = command.launcher.split_off(at);
    let mut python = "python3".to_owned();
    if let Some(folder) = words[0].text.strip_suffix("django-admin") {
        python.insert_str(0, folder);
        words.splice(..1, ["-m", "django"].map(Word::literal));
    }
    command.launcher.push(Word::literal(&python));
    command.args.splice(..0, words);
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    name_interpreter(&mut command);
    // A stand-in is only the interpreter.
    if command.args.is_empty() {
        command.add(["manage.py", "test"]);
    }
    python::provide_helpers(job);
    command.add_first([
        job.provide("rdebate_django.py", include_str!("../../../assets/runners/rdebate_django.py"))
    ]);
    let plan = HelperPlan::new(target, job);
    let mut ran = events::run(job, command.script(), plan).await?;
    if ran.exit == UNLOADABLE {
        ran.obstacle = Some(Ending::BuildError);
    }
    Ok(ran)
}
