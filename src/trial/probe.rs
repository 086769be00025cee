//! The tests must be seen to run the tree's code, and not the original or an installed copy.

use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::tree_run::RunOutline;
use super::trial_runner::{CoreShare, Goal, Subject, TrialRunner};
use crate::problem::{Problem, Result};
use crate::record::{Change, File, Files, Mode, Patch};
use crate::runner::{Results, paths};
use crate::syntax::Language;
use crate::tamper;
use crate::text;

/// This line is wrong in every language.
/// A shell would pass over a line that it cannot run, and PHP over one with no tag, but neither over this one.
const NONSENSE: &str = ") rdebate probe: this file is broken on purpose <?php (\n";
/// How many more source files are broken when breaking a candidate's own shows nothing.
const WIDE_PROBE_FILES: usize = 2000;

static SOMETHING_MISSING: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern("(?i)no such file|not found|no module named|cannot (find|open)|does not exist")
});

/// Makes each of `paths` unusable.
pub(super) fn breaking<'a>(paths: impl IntoIterator<Item = &'a String>) -> Patch {
    let broken = Change { before: None, after: Some(File::new(NONSENSE.as_bytes(), Mode::Executable)) };
    Patch { files: paths.into_iter().map(|path| (path.clone(), broken.clone())).collect() }
}

/// Stands in for an attack, and fails if it is run. A program still builds, as a command may build it and no more.
pub fn failing_like(attack: &Patch) -> Patch {
    let mut stand_in = breaking(attack.files.keys());
    for (path, change) in &mut stand_in.files {
        let is_program =
            attack.files[path].after.as_ref().is_some_and(|file| file.bytes.contains_str("main("));
        let class = Path::new(path).file_stem().unwrap_or_default().display();
        let language = Language::of(path).filter(|_| is_program);
        let Some(program) = language.and_then(|language| language.entry().failing_program) else { continue };
        let source = program.replace("{name}", &class.to_string());
        change.after = Some(File::new(source.as_bytes(), Mode::Regular));
    }
    stand_in
}

impl TrialRunner {
    /// Before any seat is paid: the tests must notice when `suspects`, or failing that any other file, is broken.
    pub async fn check_sources_are_run(&self, suspects: &[String]) -> Result<()> {
        // Tests that stop at something which is yet to be written never come to the other sources.
        let expected = self.expected()?;
        let lacks_code = expected.baseline.has_unloadable_code()
            || expected
                .first_look_unpatched
                .as_ref()
                .is_some_and(|usual| SOMETHING_MISSING.is_match(&usual.output));
        if lacks_code
            || suspects.is_empty()
            || self.proof.initialized()
            || self.notices_sources(suspects).await?
        {
            return Ok(());
        }
        // The fault may be in data, which the tests read with no code of the repo's.
        let others = self.snapshot.paths().iter().filter(|path| self.guard.is_under_test(path));
        if self.notices(&breaking(others.take(WIDE_PROBE_FILES))).await? {
            return Ok(());
        }
        Err(self.stale("repo's", suspects))
    }

    /// If a patch's `results` are the baseline's too, its files are broken on purpose, once.
    pub(super) async fn check_code_is_run(&self, patch: &Patch, results: &Results) -> Result<()> {
        let baseline = &self.expected()?.baseline.tests;
        let state = |name: &String| baseline.get(name).map(|old| old.state);
        if results.tests.iter().any(|(name, result)| state(name) != Some(result.state)) {
            _ = self.proof.set(());
        }
        let own: Vec<_> = patch.files.keys().filter(|path| self.is_source(path)).cloned().collect();
        if own.is_empty() || self.proof.initialized() || self.notices_sources(&own).await? {
            return Ok(());
        }
        Err(self
            .stale(if matches!(self.goal, Goal::Review { .. }) { "changed" } else { "candidate's" }, &own))
    }

    pub(super) fn is_source(&self, path: &str) -> bool {
        tamper::is_program(path, b"") && !self.guard.guards(path)
    }

    /// Whether the tests notice when `paths` are broken, or else when all sources are.
    async fn notices_sources(&self, paths: &[String]) -> Result<bool> {
        let all = self.snapshot.paths().iter().filter(|path| self.is_source(path)).take(WIDE_PROBE_FILES);
        let notices = self.notices(&breaking(paths)).await? || self.notices(&breaking(all)).await?;
        if notices {
            _ = self.proof.set(());
        }
        Ok(notices)
    }

    /// An exit status says nothing of how the command failed, but the probe's own words in its output do.
    async fn notices(&self, broken: &Patch) -> Result<bool> {
        let expected = self.expected()?;
        let Some(usual) = &expected.first_look_unpatched else { return Ok(true) };
        let is_silent = usual.tests.is_empty() && usual.output.is_empty();
        if is_silent {
            return Ok(true);
        }
        Ok(self.probe(broken).await? != *usual)
    }

    /// The least that shows the complaint, with some files `broken` on purpose.
    pub(super) async fn probe(&self, broken: &Patch) -> Result<RunOutline> {
        let expected = self.expected()?;
        let run = async {
            let (selection, _) = expected.first_look();
            let timeout = self.timeout(broken, CoreShare::Alone)?;
            let ran =
                self.run_clean(Subject::new(broken), selection, CoreShare::OneCore, timeout, &None).await?;
            Ok(RunOutline::of(&ran))
        };
        self.probes.once(expected.phase(), Subject::new(broken), run).await
    }

    fn stale(&self, whose: &str, paths: &[String]) -> Problem {
        let cause = format!(
            "the tests do not run the {whose} code: they give the same results with {} and the repo's other sources \
             broken on purpose",
            paths[..paths.len().min(3)].join(", ")
        );
        // A Makefile beside a script is seldom what installs it.
        let is_built = |path: &&String| {
            Language::of(path)
                .is_some_and(|it| it.entry().is_compiled || it.family() == Language::JavaScript.family())
        };
        let is_code = paths.iter().any(|path| Language::of(path).is_some());
        let sources = if is_code { paths } else { self.snapshot.paths() };
        self.offer_build(cause, sources.iter().find(is_built).map(|path| paths::parent(path)))
    }
}
