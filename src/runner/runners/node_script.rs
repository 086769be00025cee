//! `node FILE`, and what a package of Node.js has whichever runner it uses.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::addition::Addition;
use crate::runner::canary::Canary;
use crate::runner::command_line::{CommandLine, may_have_value};
use crate::runner::interface::{Footprint, Runner};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::project_folder::{ProjectFolder, entries, on_path};
use crate::runner::tap::Tap;
use crate::runner::words::Word;
use crate::runner::{events, node, workspaces};

const NPM: &str = "if [ -f pnpm-lock.yaml ]; then pnpm install --ignore-scripts --no-frozen-lockfile; \
                   elif [ -f .yarnrc.yml ]; then yarn install --mode=skip-build; \
                   elif [ -f yarn.lock ]; then yarn install --ignore-scripts; \
                   elif [ -f bun.lock ]; then bun install --ignore-scripts; \
                   else npm install --ignore-scripts --no-audit --no-fund; fi";

pub struct NodeScript;

impl Runner for NodeScript {
    fn name(&self) -> Option<&'static str> {
        None
    }

    fn extensions(&self) -> &'static [&'static str] {
        node::EXTENSIONS
    }

    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        detect_test_script(project)
    }

    fn stand_in(&self, _files: &dyn Files, _folder: &str) -> Option<&'static str> {
        Some("node")
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(run(job, command, target))
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(node::plain_canary(canary))
    }

    fn takes_plain_script(&self, files: &[Addition]) -> bool {
        node::is_plain(files)
    }

    fn runs_files_apart(&self) -> bool {
        true
    }

    fn fetch(&self, manifest: &str) -> Option<&'static str> {
        matches!(manifest, "package.json" | "package-lock.json" | "pnpm-lock.yaml" | "yarn.lock" | "bun.lock")
            .then_some(NPM)
    }

    fn prepare_undriven(&self, job: &mut TestJob<'_>, line: &str, _is_in_project: bool) -> Option<String> {
        if !line.contains("node ") {
            return None;
        }
        // A shell function puts the helpers into every `node` of the line.
        let options = node::watched(job, CommandLine::default()).script();
        Some(format!("node() {{ command node {options} \"$@\"; }}"))
    }

    fn watch_script(&self, job: &mut TestJob<'_>, command: &CommandLine) -> Option<String> {
        Some(node::watched(job, command.clone()).script())
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            settings_files: ".npmrc node.config.json .yarnrc .yarnrc.yml .pnpmfile.cjs pnpm-workspace.yaml",
            ..Footprint::default()
        }
    }
}

/// Runs the files of an attack with the user's options for Node.js, and without the user's script.
async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    command.args.truncate(count_options(&command.args));
    command.take(&["-e", "--eval"]);
    let mut command = node::watched(job, command);
    if let TestTarget::Attack(files) = target {
        let uses_node_test = files.iter().any(|file| file.text.contains("node:test"));
        command.add(uses_node_test.then_some("--test-reporter=tap"));
        command.add(files.iter().map(|file| job.in_tree(&file.path)));
    }
    let mut ran = job.run(command.script(), &mut Tap::new(&job.in_tree(""))).await?;
    events::read(&mut ran);
    Ok(ran)
}

/// How many of `args` come before the script.
fn count_options(args: &[Word]) -> usize {
    let mut is_value = false;
    for (index, arg) in args.iter().enumerate() {
        if !is_value && !arg.text.starts_with('-') {
            return index;
        }
        is_value = !is_value && may_have_value(node::SWITCHES, &arg.text);
    }
    // Unless the code is on the command line, the last word was the script and no value.
    let is_inline = args.iter().any(|arg| arg.text == "-e" || arg.text.starts_with("--eval"));
    args.len().saturating_sub(usize::from(!is_inline))
}

fn detect_test_script(project: &ProjectFolder<'_>) -> Option<String> {
    let manifest_in = |folder: &str| -> Option<serde_json::Value> {
        serde_json::from_str(&project.text(&format!("{folder}/package.json"))?).ok()
    };
    let has_script = |manifest: &serde_json::Value| {
        manifest["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"))
    };
    let manifest = manifest_in(".")?;
    let declared = manifest["packageManager"].as_str().unwrap_or_default();
    let managers =
        [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("bun", "bun.lock"), ("bun", "bun.lockb")];
    let is_used = |(name, lock): &&(&str, &str)| {
        (declared.starts_with(name) || project.above(lock).is_some()) && on_path(name).is_some()
    };
    let manager = managers.iter().find(is_used).map_or("npm", |(name, _)| name);
    if has_script(&manifest) {
        return Some(if manager == "bun" { "bun run test".into() } else { format!("{manager} test") });
    }
    let mut members = Vec::new();
    for glob in workspaces::globs(&manifest, project.text("pnpm-workspace.yaml").as_deref()) {
        match glob.split_once('*') {
            Some((folder, _)) => members.extend(
                entries(&project.folders[0].join(folder)).filter_map(|member| manifest_in(member.to_str()?)),
            ),
            None => members.extend(manifest_in(&glob)),
        }
    }
    let is_berry = project.text("yarn.lock").is_some_and(|lock| lock.contains("__metadata:"));
    let command = match manager {
        "pnpm" => "pnpm -r test",
        "bun" => "bun run --filter '*' test",
        "yarn" if is_berry => "yarn workspaces foreach -A run test",
        // Yarn 1 fails at a package that has no such script.
        "yarn" if members.iter().all(has_script) => "yarn workspaces run test",
        _ => "npm test --workspaces --if-present",
    };
    members.iter().any(has_script).then(|| command.into())
}
