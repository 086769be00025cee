//! The packages of an npm, pnpm, Yarn or Bun workspace, and the commands that run a script in several of them.

use globset::GlobBuilder;
use serde_json::Value;

use super::command_line::CommandLine;
use super::words::{Word, listed, quote};
use super::{node, paths};
use crate::record::Files;

/// Each package manager, the words with which it turns to all packages, and the options with which it picks some.
const MANAGERS: [(&str, &str, &[&str]); 4] = [
    ("pnpm", "-r --recursive recursive", &["--filter", "-F"]),
    ("npm", "--workspaces -ws --ws", &["--workspace", "-w"]),
    ("yarn", "workspaces", &["workspace", "--include"]),
    ("bun", "--workspaces", &["--filter", "-F"]),
];
/// The words that change neither which packages run nor what they run.
const IDLE_WORDS: &str = "run run-script foreach -s --silent --if-present --parallel --sequential --stream --bail \
    --no-bail --aggregate-output --sort --no-sort --all --topological --topological-dev --verbose --interlaced";

struct Package {
    folder: String,
    manifest: Value,
}

/// If `words` call a package manager on a workspace, how many of them it takes to name it.
pub fn called_by(words: &[Word]) -> Option<usize> {
    let at = words.iter().position(|word| !word.is_assignment())?;
    let (_, all, some) = MANAGERS.iter().find(|(name, ..)| *name == words[at].program())?;
    let own = words[at + 1..].iter().take_while(|word| word.text != "--");
    let mut options = own.map(|word| word.text.split('=').next().unwrap_or_default());
    options.any(|option| listed(all, option) || some.contains(&option)).then_some(at + 1)
}

/// For each package that `call` comes to, the line that runs its script from the call's folder. A package comes
/// after those that it depends on. `None` for a call with an option that is not understood.
pub fn lines(call: &CommandLine, files: &dyn Files) -> Option<Vec<String>> {
    let (_, all, some) =
        MANAGERS.iter().find(|(name, ..)| call.launcher.last().is_some_and(|it| it.program() == *name))?;
    let mut call = call.clone();
    let passed_on = call.split_off(&["--"]);
    let picked = call.take(some);
    call.take(&["--workspace-concurrency", "--jobs", "-j"]);
    let is_yarn_switch =
        |text: &str| text.strip_prefix('-').is_some_and(|it| it.chars().all(|c| "Apitv".contains(c)));
    call.args.retain(|arg| {
        !listed(all, &arg.text) && !listed(IDLE_WORDS, &arg.text) && !is_yarn_switch(&arg.text)
    });
    let [script] = &call.args[..] else { return None };
    let script = if script.text == "t" { "test" } else { &script.text };
    // These pick packages by their dependencies or by git.
    if picked.iter().any(|pick| pick.contains("...") || pick.contains(['[', '{', '^'])) {
        return None;
    }
    let mut packages = packages(&call.folder, files)?;
    packages.retain(|package| {
        package.is_picked(&picked, &call.folder) && package.manifest["scripts"][script].is_string()
    });
    let manager = CommandLine { launcher: call.launcher.clone(), ..CommandLine::default() }.script();
    let args = if passed_on.args.is_empty() { String::new() } else { format!(" -- {}", passed_on.script()) };
    let line = |package: Package| {
        let way = format!("./{}", paths::inside(&call.folder, &package.folder)?);
        Some(format!("cd {} && {manager} run {}{args}", quote(&way), quote(script)))
    };
    in_order(packages).into_iter().map(line).collect()
}

/// The patterns for the folders of a workspace's packages. One that begins with `!` leaves folders out.
pub fn globs(manifest: &Value, pnpm_workspace: Option<&str>) -> Vec<String> {
    let Some(yaml) = pnpm_workspace else {
        let list = manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
        return list.into_iter().flatten().filter_map(|glob| glob.as_str().map(String::from)).collect();
    };
    let mut lines = yaml.lines().map(|line| line.split('#').next().unwrap_or_default());
    let first = lines.find_map(|line| line.strip_prefix("packages:")).unwrap_or_default();
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let entries = first.split(',').chain(rest.map(|line| line.trim().trim_start_matches('-')));
    let globs = entries.map(|entry| entry.trim_matches([' ', '[', ']', ',', '"', '\'']));
    globs.filter(|glob| !glob.is_empty()).map(String::from).collect()
}

/// Whether the package in `folder` is managed by Yarn 2 or later.
pub fn uses_berry(files: &dyn Files, folder: &str) -> bool {
    text_above(files, folder, "yarn.lock").contains("__metadata:")
}

/// Whether Yarn 2 or later has been told to make node_modules.
pub fn links_node_modules(files: &dyn Files, folder: &str) -> bool {
    let settings = text_above(files, folder, ".yarnrc.yml");
    settings
        .lines()
        .any(|line| line.strip_prefix("nodeLinker:").is_some_and(|it| it.trim().trim_matches('"') != "pnp"))
}

fn text_above(files: &dyn Files, folder: &str, name: &str) -> String {
    paths::upwards(folder).find_map(|above| paths::text(files, &paths::join(above, name))).unwrap_or_default()
}

fn packages(top: &str, files: &dyn Files) -> Option<Vec<Package>> {
    let yaml = paths::text(files, &paths::join(top, "pnpm-workspace.yaml"));
    let globs = globs(&node::package_json(files, top).unwrap_or_default(), yaml.as_deref());
    let is_member = |folder: &&str| {
        paths::inside(top, folder).is_some_and(|inner| {
            !inner.is_empty() && is_selected(&globs, |glob| matches(&paths::join("", glob), inner, true))
        })
    };
    let manifests = files.paths().iter().filter(|path| paths::file_name(path) == "package.json");
    let folders = manifests.map(|path| paths::parent(path)).filter(is_member);
    let package =
        |folder: &str| Some(Package { folder: folder.into(), manifest: node::package_json(files, folder)? });
    (!globs.is_empty()).then(|| folders.filter_map(package).collect())
}

/// Whether a pattern `fits`, and none that begins with `!`. Where all begin so, everything else is selected.
fn is_selected(patterns: &[String], fits: impl Fn(&str) -> bool) -> bool {
    let (negated, plain): (Vec<_>, Vec<_>) = patterns.iter().partition(|pattern| pattern.starts_with('!'));
    (plain.is_empty() || plain.iter().any(|pattern| fits(pattern)))
        && !negated.iter().any(|pattern| fits(&pattern[1..]))
}

fn matches(glob: &str, text: &str, is_path: bool) -> bool {
    GlobBuilder::new(glob)
        .literal_separator(is_path)
        .build()
        .is_ok_and(|glob| glob.compile_matcher().is_match(text))
}

impl Package {
    fn name(&self) -> &str {
        self.manifest["name"].as_str().unwrap_or_default()
    }

    fn is_picked(&self, picks: &[String], top: &str) -> bool {
        is_selected(picks, |pick| {
            let place = paths::join(top, pick);
            matches(pick, self.name(), false)
                || pick == paths::file_name(self.name())
                || paths::upwards(&self.folder).any(|folder| matches(&place, folder, true))
        })
    }

    fn depends_on(&self, other: &Self) -> bool {
        ["dependencies", "devDependencies"].iter().any(|key| self.manifest[key][other.name()].is_string())
    }
}

fn in_order(mut left: Vec<Package>) -> Vec<Package> {
    let mut ordered = Vec::new();
    while !left.is_empty() {
        let is_ready = |package: &Package| !left.iter().any(|other| package.depends_on(other));
        let next = left.iter().position(is_ready).unwrap_or(0);
        ordered.push(left.remove(next));
    }
    ordered
}
