//! What Python's runners share: the interpreter, the helper scripts and the canary.

use super::canary::Canary;
use super::command_line::CommandLine;
use super::events;
use super::events::HelperPlan;
use super::job::{Ran, TestJob, TestTarget};
use super::project_folder::{ProjectFolder, on_path};
use crate::problem::Result;

pub const EXTENSIONS: &[&str] = &["py"];
pub const PYTHON_PROJECT: [&str; 6] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py"];

/// The Python of the project's virtual environment, or else the system's.
pub const ANY_PYTHON: &str =
    "\"$(ls .venv/bin/python venv/bin/python 2>/dev/null | head -n 1 | grep . || echo python3)\"";

const MANAGERS: [(&str, &str); 4] =
    [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm"), ("Pipfile.lock", "pipenv")];

/// Where a project's Python comes from.
pub enum PythonSource {
    /// The path of the interpreter in the project's virtual environment.
    Own(String),
    /// A tool that manages the environment, and the text of its lock file.
    Managed {
        tool: &'static str,
        lock: String,
    },
    System,
}

impl PythonSource {
    /// `None` where the folder is another language's project, with no Python tests.
    pub fn of(project: &ProjectFolder<'_>) -> Option<Self> {
        // A manifest may be there only for Python bindings or tools.
        let is_other = test_folder(project).is_none()
            && ["Cargo.toml", "go.mod", "package.json", "Gemfile", "composer.json"]
                .iter()
                .any(|name| project.has(name));
        (!is_other).then(|| Self::find(project))
    }

    pub fn find(project: &ProjectFolder<'_>) -> Self {
        for name in [".venv", "venv", "env"] {
            if let Some(python) = project.above(&format!("{name}/bin/python")) {
                return Self::Own(python);
            }
        }
        for (lock_file, tool) in MANAGERS {
            if on_path(tool).is_some()
                && let Some(path) = project.above(lock_file)
                && let Some(lock) = project.text(&path)
            {
                return Self::Managed { tool, lock };
            }
        }
        Self::System
    }

    pub fn command(&self) -> String {
        match self {
            Self::Own(python) => python.clone(),
            Self::Managed { tool, .. } => format!("{tool} run python"),
            Self::System => "python3".into(),
        }
    }
}

pub fn has_manifest(project: &ProjectFolder<'_>) -> bool {
    PYTHON_PROJECT.iter().any(|name| project.has(name))
}

pub fn has_loose_tests(project: &ProjectFolder<'_>) -> bool {
    test_folder(project).is_some() || project.folder_holding("_test.py").is_some()
}

pub fn test_folder(project: &ProjectFolder<'_>) -> Option<&'static str> {
    let is_test =
        |name: &str| name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"));
    [".", "tests", "test"].into_iter().find(|folder| project.holds(folder, is_test))
}

/// The argument that names a class of tests, as `tests.test_a.Parsing` does.
pub fn class_operand(command: &CommandLine) -> Option<String> {
    let names_class = |arg: &&String| arg.split('.').skip(1).any(|part| part.starts_with(char::is_uppercase));
    command.args.iter().map(|arg| &arg.text).find(names_class).cloned()
}

pub fn canary(canary: &Canary<'_>) -> String {
    format!("def test_canary():\n    assert len(\"{}\") == 0\n", if canary.passes { "" } else { "x" })
}

/// `command` is an interpreter, with `-m unittest …` or a script as its arguments.
pub async fn run_with_driver(
    job: &mut TestJob<'_>,
    mut command: CommandLine,
    target: TestTarget<'_>,
) -> Result<Ran> {
    provide_helpers(job);
    command.add_first([job.in_scratch("rdebate_unittest.py")]);
    let plan = HelperPlan::new(target, job);
    events::run(job, command.script(), plan).await
}

pub fn provide_helpers(job: &mut TestJob<'_>) {
    job.provide("rdebate_plan.py", include_str!("../../assets/runners/rdebate_plan.py"));
    job.provide("rdebate_pytest.py", include_str!("../../assets/runners/rdebate_pytest.py"));
    job.provide("rdebate_unittest.py", include_str!("../../assets/runners/rdebate_unittest.py"));
}
