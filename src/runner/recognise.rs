//! Finds the runner in a command line, behind wrappers and package scripts.

use super::command_line::{CommandLine, only_sets_up};
use super::interface::{Interpreter, Runner};
use super::runners::RUNNERS;
use super::runners::node_script::NodeScript;
use super::runners::python_script::PythonScript;
use super::runners::ruby_script::RubyScript;
use super::words::{ShellStep, Word, listed, quote};
use super::{node, paths, ruby, words, workspaces};
use crate::record::Files;

/// How many package scripts are opened for one command, which ends a script that calls itself.
const PACKAGE_SCRIPTS: usize = 32;

/// Programs that start the program named among their arguments.
const WRAPPERS: &str = "env exec time timeout nice xvfb-run uv uvx poetry pipenv pdm hatch conda coverage \
                        npx npm pnpm yarn bunx nyc c8 cross-env dotenv rustup bundle composer php";
const WRAPPER_OPTIONS_WITH_VALUE: &str = "--with --extra --group --package --python -p -n -d";
/// With one of these a package manager starts the runner in a folder that the command does not show.
const WORKSPACE_OPTIONS: &str = "workspace workspaces --workspace --workspaces -w --filter -F -r --recursive";

/// A runner, and the command line that starts it.
pub type Started = (&'static dyn Runner, CommandLine);

/// What a command line starts.
#[derive(Default)]
pub struct Programs {
    pub runners: Vec<Started>,
    /// The calls of a package manager that run a script in the packages of a workspace.
    pub workspace_calls: Vec<CommandLine>,
}

pub fn programs(line: &str, folder: &str, files: &dyn Files) -> Programs {
    let mut scripts_left = PACKAGE_SCRIPTS;
    let steps = words::steps(line).unwrap_or_default();
    let mut programs = Programs::default();
    for (runner, command) in find(steps, folder, files, &mut scripts_left) {
        match runner {
            Some(runner) => programs.runners.push((runner, command)),
            None => programs.workspace_calls.push(command),
        }
    }
    programs
}

/// A command with no runner is a call on a workspace.
fn find(
    steps: Vec<ShellStep>,
    start: &str,
    files: &dyn Files,
    scripts_left: &mut usize,
) -> Vec<(Option<&'static dyn Runner>, CommandLine)> {
    let mut found = Vec::new();
    let mut folder = paths::join("", start);
    for (index, step) in steps.iter().enumerate().take(PACKAGE_SCRIPTS) {
        let split_at = |length: usize| CommandLine {
            before: steps[..index].to_vec(),
            launcher: step.words[..length].into(),
            args: step.words[length..].into(),
            after: following(&steps[index..]),
            ends_in_pipe: step.operator == "|",
            folder: folder.clone(),
        };
        if let [cd, target] = &step.words[..]
            && cd.text == "cd"
        {
            folder = paths::join(&folder, &target.text);
        } else if let Some(length) = workspaces::called_by(&step.words) {
            found.push((None, split_at(length)));
        } else if let Some(script) =
            package_script(step, &folder, files).or_else(|| composer_script(step, &folder, files))
        {
            let Some(left) = scripts_left.checked_sub(1) else { break };
            *scripts_left = left;
            for (runner, mut command) in find(script, &folder, files, scripts_left) {
                command.before.splice(..0, steps[..index].iter().cloned());
                command.after += &following(&steps[index..]);
                command.ends_in_pipe |= step.operator == "|";
                found.push((runner, command));
            }
        } else if let Some((runner, length)) = program(&step.words, &folder, files) {
            found.push((Some(runner), split_at(length)));
        }
    }
    found
}

/// What comes after the words of the first step. A pipe or redirection that ends the line would only
/// hide the results, so it goes.
fn following(steps: &[ShellStep]) -> String {
    let Some((first, later)) = steps.split_first() else { return String::new() };
    let only_output = steps.iter().rev().skip(1).all(|step| step.operator == "|");
    if only_output && first.redirections.iter().all(|redirection| redirection.contains('>')) {
        return String::new();
    }
    let rest = ShellStep { words: Vec::new(), ..first.clone() };
    [&rest].into_iter().chain(later).map(|step| format!(" {}", step.script())).collect()
}

/// The runner that `words` start, and how many of them it takes to name it.
fn program(words: &[Word], folder: &str, files: &dyn Files) -> Option<(&'static dyn Runner, usize)> {
    let mut wrapped = false;
    let mut at = 0;
    while let Some(word) = words.get(at) {
        let name = word.program();
        if word.is_assignment() {
        } else if let Some((runner, length)) = named_runner(&words[at..]) {
            return Some((runner, at + length));
        } else if is_python(name) || (name == "run" && at > 0 && words[at - 1].program() == "coverage") {
            match behind_python(&words[at + 1..], folder, files) {
                Some((runner, length)) => return Some((runner, at + 1 + length)),
                None => wrapped = true,
            }
        } else if matches!(name, "node" | "nodejs" | "tsx") {
            let (runner, length) = behind_node(&words[at + 1..]);
            return Some((runner, at + 1 + length));
        } else if let Some(runner) = behind_ruby(&words[at..], folder, files) {
            return Some((runner, at + 1));
        } else if listed(WRAPPERS, name) {
            wrapped = true;
        } else if !wrapped || listed(WORKSPACE_OPTIONS, name.split('=').next()?) {
            return None;
        } else if listed(WRAPPER_OPTIONS_WITH_VALUE, name) {
            at += 1;
        } else if matches!(name, "sh" | "bash" | "make" | "docker") {
            return None;
        }
        at += 1;
    }
    None
}

/// The runner whose own name begins `words`, and how many words that name takes.
fn named_runner(words: &[Word]) -> Option<(&'static dyn Runner, usize)> {
    for &runner in RUNNERS {
        if let Some(length) = runner.starts().iter().find_map(|start| length_of_start(words, start)) {
            return Some((runner, length));
        }
    }
    None
}

fn length_of_start(words: &[Word], start: &str) -> Option<usize> {
    let mut names = start.split(' ');
    if words.first()?.program() != names.next()? {
        return None;
    }
    let mut length = 1;
    for name in names {
        // Options may come between the words, as in `cargo +nightly --locked test`.
        length += words[length..].iter().take_while(|word| word.text.starts_with(['+', '-'])).count();
        if words.get(length)?.text != name {
            return None;
        }
        length += 1;
    }
    Some(length)
}

fn runner_behind(interpreter: Interpreter<'_>) -> Option<(&'static dyn Runner, usize)> {
    RUNNERS.iter().find_map(|&runner| Some((runner, runner.started_by(interpreter)?)))
}

/// `None` where Python only wraps a program that comes later.
fn behind_python(args: &[Word], folder: &str, files: &dyn Files) -> Option<(&'static dyn Runner, usize)> {
    let at = args.iter().position(|arg| matches!(&*arg.text, "-m" | "-c") || arg.text.ends_with(".py"))?;
    let source = paths::text(files, &paths::join(folder, &args[at].text)).unwrap_or_default();
    let interpreter = Interpreter::Python { args: &args[at..], source: &source };
    if interpreter.runs_module("coverage") {
        return None;
    }
    let (runner, length) = runner_behind(interpreter).unwrap_or((&PythonScript, 0));
    Some((runner, at + length))
}

fn behind_node(args: &[Word]) -> (&'static dyn Runner, usize) {
    if let Some(found) = runner_behind(Interpreter::Node { args }) {
        return found;
    }
    match (0..args.len()).find_map(|at| Some((at, named_runner(&args[at..])?))) {
        Some((at, (runner, length))) if args[at].text.contains("node_modules/") => (runner, at + length),
        _ => (&NodeScript, 0),
    }
}

/// The runner that `words` start, if the first is Ruby or Rake.
fn behind_ruby(words: &[Word], folder: &str, files: &dyn Files) -> Option<&'static dyn Runner> {
    let (program, args) = words.split_first()?;
    let found = match program.program() {
        "rake" => runner_behind(Interpreter::Rake { runs_specs: ruby::rake_runs_specs(args, folder, files) }),
        "ruby" => {
            let text =
                |arg: &Word| paths::text(files, &paths::join(folder, &arg.text)).unwrap_or(arg.text.clone());
            let source = args.iter().map(text).collect::<Vec<_>>().join("\n");
            runner_behind(Interpreter::Ruby { source: &source }).or(Some((&RubyScript, 0)))
        }
        _ => None,
    };
    Some(found?.0)
}

/// The steps that `composer test` comes to.
fn composer_script(step: &ShellStep, folder: &str, files: &dyn Files) -> Option<Vec<ShellStep>> {
    let words: Vec<_> = step.words.iter().map(|word| &*word.text).collect();
    let (["composer", name] | ["composer", "run" | "run-script", name]) = words[..] else { return None };
    let manifest: serde_json::Value =
        serde_json::from_str(&paths::text(files, &paths::join(folder, "composer.json"))?).ok()?;
    let script = &manifest["scripts"][name];
    let lines = script.as_array().map_or(std::slice::from_ref(script), |lines| lines);
    let command = |line: &serde_json::Value| match line.as_str()?.strip_prefix('@') {
        // A method of a class is for Composer alone to call.
        None => line.as_str().filter(|line| !line.contains("::")).map(String::from),
        Some(line) if line.starts_with("php ") || line.starts_with("composer ") => Some(line.into()),
        Some(line) => Some(
            line.strip_prefix("putenv ").map_or(format!("composer {line}"), |set| format!("export {set}")),
        ),
    };
    let lines: Option<Vec<_>> = lines.iter().map(command).collect();
    words::steps(&format!("export PATH=\"$PWD/vendor/bin:$PATH\" && {}", lines?.join(" && ")))
}

fn is_python(name: &str) -> bool {
    matches!(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), "python" | "pypy")
}

/// The steps that `npm test`, `yarn run unit` and the like come to.
fn package_script(step: &ShellStep, folder: &str, files: &dyn Files) -> Option<Vec<ShellStep>> {
    let (settings, words) = step.words.split_at(step.words.iter().take_while(|w| w.is_assignment()).count());
    let (manager, words) = words.split_first()?;
    // `bun test` is Bun's own runner, whatever the script of that name is.
    let is_bun_script = manager.program() == "bun" && words.first()?.text == "run";
    (listed("npm pnpm yarn", manager.program()) || is_bun_script).then_some(())?;
    let own = |word: &&Word| listed("run run-script -s --silent", &word.text);
    let (name, args) = words[words.iter().take_while(own).count()..].split_first()?;
    let name = if name.text == "t" { "test" } else { &name.text };
    let args = match args.split_first() {
        Some((dashes, args)) if dashes.text == "--" => args,
        _ if manager.program() == "npm" && args.iter().all(|arg| own(&arg)) => &[],
        _ if manager.program() == "npm" && args.iter().any(|arg| arg.text.starts_with('-')) => return None,
        _ => args,
    };
    let package = paths::nearest(files, folder, "package.json")?;
    let manifest = node::package_json(files, package)?;
    let script = |name: &str| manifest["scripts"][name].as_str().map(str::to_owned);
    let main = args.iter().fold(script(name)?, |script, arg| format!("{script} {}", arg.raw));
    let is_berry = manager.program() == "yarn" && workspaces::uses_berry(files, package);
    // Yarn has run no script before or after another since its version 2.
    let hook = |when: &str| script(&format!("{when}{name}")).filter(|_| !is_berry);
    let scripts = [hook("pre"), Some(main), hook("post")];
    let scripts = scripts.into_iter().flatten().collect::<Vec<_>>().join(" && ");
    // Only the package manager can give a script these.
    if scripts.contains("npm_") {
        return None;
    }
    let climb = "../".repeat(paths::upwards(folder).take_while(|other| *other != package).count());
    let enter = if climb.is_empty() { climb } else { format!("cd {climb} && ") };
    let programs = (0..paths::upwards(package).count())
        .map(|up| format!("$PWD/{}node_modules/.bin:", "../".repeat(up)))
        .collect::<String>();
    let field = |key: &str| quote(manifest[key].as_str().unwrap_or_default());
    let settings: String = settings.iter().map(|word| format!(" {}", word.raw)).collect();
    let mut steps = words::steps(&format!(
        "{enter}export PATH=\"{programs}$PATH\" npm_lifecycle_event={} npm_package_name={} \
         npm_package_version={}{settings} && {scripts}",
        quote(name),
        field("name"),
        field("version"),
    ))?;
    if is_berry && !workspaces::links_node_modules(files, package) {
        steps.iter_mut().filter(|step| !only_sets_up(step)).for_each(through_yarn);
    }
    Some(steps)
}

/// With no node_modules, only Yarn can find a program and the modules that it loads.
fn through_yarn(step: &mut ShellStep) {
    let at = step.words.iter().take_while(|word| word.is_assignment()).count();
    if step.words.get(at).is_some_and(|word| word.text != "yarn") {
        step.words.splice(at..at, ["yarn", "exec"].map(Word::literal));
    }
}
