//! What each tool takes, and the debate that it asks for. The comments on the fields are what the agent reads.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::config::SettingsLayer;
use crate::engine::{DebateSpec, Reviewed};
use crate::limits::{COMPLAINT_BYTES, HANDED_IN_BY_AGENT, PATCH_BYTES};
use crate::patch;
use crate::problem::{Problem, Result};
use crate::record::{Change, File, Mode, Patch};

/// Gives the spec of a debate in the server's repo, with these settings over the user's.
pub type NewSpec = fn(SettingsLayer) -> Result<DebateSpec>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewArguments {
    /// What the change is meant to do.
    about: Option<String>,
    /// A commit such as HEAD, or a range such as main.. Leave it out for uncommitted work.
    revisions: Option<String>,
    /// True if the change is meant to keep all behaviour, so that any difference is a fault.
    #[serde(default)]
    refactor: bool,
    /// The shell command that runs the tests. Leave it out to have it detected.
    test: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DebateArguments {
    /// What is wrong: the input, the result and the right result. It is needed if no test fails.
    bug: Option<String>,
    /// The failing tests to fix. Leave it out for all that fail.
    #[serde(default)]
    failing: Vec<String>,
    /// The shell command that runs the tests. Leave it out to have it detected.
    test: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TryArguments {
    /// Rival patches, each a unified diff against the files as they are now. They become P1, P2 and so on.
    #[serde(default)]
    patches: Vec<String>,
    /// New test files, which are run with no patch and with each patch. They become T1, T2 and so on.
    #[serde(default)]
    tests: Vec<TestFile>,
    /// The shell command that runs the tests. Leave it out to have it detected.
    test: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct TestFile {
    /// A new file that the test runner would find, from the repo's root.
    path: String,
    content: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitArguments {
    /// The id that another tool has given.
    pub id: String,
}

impl ReviewArguments {
    pub fn spec(self, new_spec: NewSpec) -> Result<DebateSpec> {
        let mut spec = new_spec(SettingsLayer { test: given(self.test)?, ..SettingsLayer::default() })?;
        spec.complaint = given(self.about)?;
        spec.review_terms.is_refactor = self.refactor;
        Ok(spec.for_agents_review(given(self.revisions)?.map_or(Reviewed::Uncommitted, Reviewed::Revisions)))
    }
}

impl DebateArguments {
    pub fn spec(self, new_spec: NewSpec) -> Result<DebateSpec> {
        let failing = Some(self.failing).filter(|failing| !failing.is_empty());
        let spec = new_spec(SettingsLayer { test: given(self.test)?, failing, ..SettingsLayer::default() })?;
        Ok(DebateSpec { complaint: given(self.bug)?, ..spec })
    }
}

impl TryArguments {
    pub fn spec(self, new_spec: NewSpec) -> Result<DebateSpec> {
        let patches = self.patches.into_iter().zip(1..);
        let patch_files: Vec<_> =
            patches.map(|(diff, number)| (format!("patch {number}"), diff.into())).collect();
        let attack_files: Vec<_> = self.tests.into_iter().map(TestFile::into_diff).collect();
        let all = || patch_files.iter().chain(&attack_files).map(|(_, diff): &(_, Vec<u8>)| diff.len());
        if !(1..=HANDED_IN_BY_AGENT).contains(&all().count()) || all().sum::<usize>() > PATCH_BYTES {
            let cause = format!(
                "`try` takes from 1 to {HANDED_IN_BY_AGENT} patches and tests, of {} MiB in all",
                PATCH_BYTES >> 20
            );
            return Err(Problem::new(cause).hint("give `patches`, `tests` or both"));
        }
        let settings = SettingsLayer { test: given(self.test)?, rounds: Some(0), ..SettingsLayer::default() };
        Ok(DebateSpec { patch_files, attack_files, ..new_spec(settings)? })
    }
}

impl TestFile {
    fn into_diff(self) -> (String, Vec<u8>) {
        let added = Change { before: None, after: Some(File::new(self.content.into_bytes(), Mode::Regular)) };
        let diff = patch::git_diff(&Patch { files: [(self.path.clone(), added)].into() });
        (self.path, diff)
    }
}

/// Models often send an empty text for an argument that they mean to leave out.
fn given(text: Option<String>) -> Result<Option<String>> {
    match text {
        Some(text) if text.len() > COMPLAINT_BYTES => {
            Err(Problem::new(format!("an argument is larger than {} MiB", COMPLAINT_BYTES >> 20))
                .hint("cut it to what matters"))
        }
        text => Ok(text.filter(|text| !text.trim().is_empty())),
    }
}
