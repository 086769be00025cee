//! Rule 3: the tests must be seen to run the tree's code, and not the original or an installed copy.

use std::path::Path;

use bstr::ByteSlice;

use super::guard;
use super::lab::{Aim, Lab, Share, Subject};
use super::runner::Results;
use super::tree::Tree;
use crate::problem::{Problem, Result};
use crate::record::{Change, File, Files, Mode, Patch};
use crate::syntax::Language;
use crate::text;

/// Wrong in every language. A shell would pass over a line that it cannot run, but not over this one.
const NONSENSE: &str = ") rdebate probe: this file is broken on purpose (\n";
/// How many more source files are broken when breaking a candidate's own shows nothing.
const WIDE_PROBE_FILES: usize = 2000;

/// Makes each of `paths` unusable.
fn breaking<'a>(paths: impl IntoIterator<Item = &'a String>) -> Patch {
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
        let source = match Language::of(path).filter(|_| is_program) {
            Some(Language::C | Language::Cpp) => "int main(void) { return 1; }\n".into(),
            Some(Language::Java) => {
                format!(
                    "public class {class} {{ public static void main(String[] a) {{ System.exit(1); }} }}\n"
                )
            }
            _ => continue,
        };
        change.after = Some(File::new(source.as_bytes(), Mode::Regular));
    }
    stand_in
}

impl Lab {
    /// `results` and `output` are the candidate's. If they are the baseline's too, its files are broken on purpose, once.
    pub(super) async fn check_code_is_run(
        &self,
        patch: &Patch,
        results: &Results,
        output: &str,
    ) -> Result<()> {
        let expected = self.expected()?;
        let baseline = &expected.baseline.tests;
        let state = |name: &String| baseline.get(name).map(|old| old.state);
        if results.tests.iter().any(|(name, result)| state(name) != Some(result.state)) {
            _ = self.proof.set(());
        }
        let is_source = |path: &&String| guard::is_program(path, b"") && !self.guard.guards(path);
        let own: Vec<_> = patch.files.keys().filter(is_source).collect();
        // An exit status says nothing of how the command failed, but the probe's own words in its output do.
        let notices = async |broken: Patch| -> Result<bool> {
            let run = async |tree: &mut Tree| self.runner.run(expected.first_look().0, tree).await;
            let ran = self
                .in_tree(
                    Subject::new(&broken),
                    Share::OneCore,
                    self.patience(patch, Share::Alone)?,
                    &None,
                    run,
                )
                .await?;
            let shape = |results: &Results| -> Vec<_> {
                results
                    .tests
                    .iter()
                    .map(|(name, result)| (name.clone(), result.state, without_numbers(&result.message)))
                    .collect()
            };
            Ok(ran.value.ending != results.ending
                || shape(&ran.value) != shape(results)
                || without_numbers(&ran.output) != without_numbers(output))
        };
        let probe = || async {
            let others = self.snapshot.paths().iter().filter(is_source).take(WIDE_PROBE_FILES);
            let is_silent = results.tests.is_empty() && without_numbers(output).is_empty();
            if is_silent || notices(breaking(own.clone())).await? || notices(breaking(others)).await? {
                return Ok(());
            }
            let whose = if matches!(self.aim, Aim::Review { .. }) { "changed" } else { "candidate's" };
            let cause = format!(
                "the tests do not run the {whose} code: they give the same results with {} and the repo's \
                 other sources broken on purpose",
                own.iter().take(3).map(|path| path.as_str()).collect::<Vec<_>>().join(", ")
            );
            Err(Problem::new(cause).hint(
                "they probably use an installed copy or an old build; install the project as editable \
                 (`pip install -e .`), or put the build into --test",
            ))
        };
        if own.is_empty() { Ok(()) } else { self.proof.get_or_try_init(probe).await.copied() }
    }
}

/// Without what differs between any two runs: times, addresses and process ids.
fn without_numbers(output: &str) -> String {
    let plain = text::plain(output);
    let words = plain.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
    words.collect::<Vec<_>>().join(" ")
}
