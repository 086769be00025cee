//! `rdebate demo`: a real debate on a small bug, in a repo that is thrown away afterwards.

use std::process::Command;

use include_dir::{Dir, include_dir};

use super::options::Options;
use super::output_mode::OutputMode;
use super::workplace::Workplace;
use super::{debate, spec};
use crate::config::Folders;
use crate::engine::Start;
use crate::problem::{Attempt, Problem, Result};
use crate::repo;

static PROJECT: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");

const RECORDED: &str =
    "The replies are recorded: a model wrote them ahead of time for this bug. The trials are real.";

pub async fn run(options: &Options, is_recorded: bool, output_mode: OutputMode) -> Result<u8> {
    if !Command::new("python3").arg("--version").output().is_ok_and(|output| output.status.success()) {
        return Err(Problem::new("the demo is a small Python project, and `python3` does not run")
            .hint("install Python 3, or start `rdebate` in a repo of your own"));
    }
    let folder =
        tempfile::Builder::new().prefix("rdebate-demo-").tempdir().cannot(|| "make a temporary folder")?;
    let root = folder.path().join("demo");
    let written = std::fs::create_dir(&root).and_then(|()| PROJECT.extract(&root));
    written.cannot(|| format!("write the demo to {}", root.display()))?;
    repo::create(&root, "Add a test that shows the bug")?;
    let place = Workplace::at(&root, Folders::locate()?, &folder.path().join("data"), true)?;
    let mut spec = spec::of_new_debate(&place, None, options, matches!(output_mode, OutputMode::Screen))?;
    if is_recorded {
        spec.settings.seats = vec!["recorded:first".into(), "recorded:second".into()];
        spec.settings.judge = None;
        spec.settings.judges = Vec::new();
        spec.start = Start::Afresh;
        spec.settings.notices.push(RECORDED.into());
    }
    debate::hold(&place, spec, output_mode).await
}
