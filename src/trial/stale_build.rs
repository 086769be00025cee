//! Finds a package whose old build the tests run, so that no patch of its sources could change their result.

use super::probe::breaking;
use super::trial_runner::TrialRunner;
use crate::problem::{Problem, Remedy, Result};
use crate::record::Files;
use crate::runner::{self, BuiltPackage, paths};

impl TrialRunner {
    /// A build is stale if the tests notice when it is broken, and not when its sources are.
    pub(super) async fn blame_stale_build(&self) -> Result<Option<Problem>> {
        if self.test_command.setup.is_some() {
            return Ok(None);
        }
        let packages = runner::built_packages(&self.snapshot.root, &*self.snapshot);
        // Halving spares a run for each of the many packages that the tests never load.
        let mut groups: Vec<&[BuiltPackage]> = vec![&packages];
        while let Some(group) = groups.pop() {
            if group.is_empty()
                || !self.changes_results(group.iter().flat_map(|package| &package.outputs)).await?
            {
                continue;
            }
            let [package] = group else {
                let (first, second) = group.split_at(group.len() / 2);
                groups.extend([second, first]);
                continue;
            };
            let is_source = |path: &&String| {
                paths::nearest(&*self.snapshot, paths::parent(path), "package.json") == Some(&package.folder)
                    && self.is_source(path)
                    && !paths::file_name(path).contains(".config.")
            };
            let sources: Vec<_> = self.snapshot.paths().iter().filter(is_source).collect();
            if !sources.is_empty() && !self.changes_results(sources).await? {
                let built = paths::parent(&package.outputs[0]);
                let cause = format!(
                    "the tests run the old build in {built}/, which no patch of its sources would change"
                );
                return Ok(Some(self.offer_build(cause, Some(&package.folder))));
            }
        }
        Ok(None)
    }

    /// The order of a runner's output varies, so only the tests' results and the probe's own words count.
    async fn changes_results(&self, broken: impl IntoIterator<Item = &String>) -> Result<bool> {
        let Some(usual) = &self.expected()?.first_look_unpatched else { return Ok(false) };
        let probed = self.probe(&breaking(broken)).await?;
        Ok(probed.tests != usual.tests || probed.output.contains("rdebate probe"))
    }

    /// `cause`, with the project's own way to build what is in `folder` if it has one.
    pub(super) fn offer_build(&self, cause: String, folder: Option<&str>) -> Problem {
        let command =
            folder.and_then(|folder| runner::build_command(&self.snapshot.root, &*self.snapshot, folder));
        match command.filter(|_| self.test_command.setup.is_none()) {
            Some(command) => {
                let setting = toml::Value::from(&*command);
                let hint = format!("to build in each trial, add to .rdebate.toml: setup = {setting}");
                Problem { remedy: Some(Remedy::Setup(command)), ..Problem::new(cause).hint(hint) }
            }
            None => Problem::new(cause).hint(
                "they probably use an installed copy or an old build; install the project as editable \
                 (`pip install -e .`), or give its build command as the `setup` setting",
            ),
        }
    }
}
