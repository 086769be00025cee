//! A command line, split around its test runner so that the runner's arguments can be changed.

use super::words::{ShellStep, Word, listed, quote};
use super::{paths, words};

/// Steps that only check style. An attack is not held to it.
const LINTERS: [&str; 10] =
    ["lint", "prettier", "ruff", "flake8", "black", "mypy", "fmt", "clippy", "standard", "xo"];

#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    pub before: Vec<ShellStep>,
    /// Assignments, wrappers such as `uv run`, and the program.
    pub launcher: Vec<Word>,
    pub args: Vec<Word>,
    pub after: String,
    /// Whether a pipe was dropped from the end, which hides the runner's status from the user's shell.
    pub ends_in_pipe: bool,
    /// Where the program starts, from the repo's root.
    pub folder: String,
}

impl CommandLine {
    pub fn script(&self) -> String {
        let words = self.launcher.iter().chain(&self.args).map(|word| word.raw.clone());
        let parts: Vec<_> = self.before.iter().map(ShellStep::script).chain(words).collect();
        format!("{} {}", parts.join(" "), self.after).trim_end().to_owned()
    }

    /// This command with only the steps that the runner may depend on.
    pub fn alone(&self) -> Self {
        let lints = |word: &Word| {
            LINTERS.iter().any(|name| word.program().split(':').any(|part| part.ends_with(name)))
        };
        let mut command = Self { after: String::new(), ..self.clone() };
        command.before.retain(|step| step.operator != "&&" || !step.words.iter().take(3).any(lints));
        command
    }

    pub fn add<S: AsRef<str>>(&mut self, args: impl IntoIterator<Item = S>) -> &mut Self {
        self.args.extend(args.into_iter().map(|arg| Word::literal(arg.as_ref())));
        self
    }

    pub fn add_first<S: AsRef<str>>(&mut self, args: impl IntoIterator<Item = S>) -> &mut Self {
        self.args.splice(..0, args.into_iter().map(|arg| Word::literal(arg.as_ref())));
        self
    }

    pub fn has(&self, options: &[&str]) -> bool {
        self.args.iter().any(|arg| options.contains(&arg.text.split('=').next().unwrap_or_default()))
    }

    /// Removes options that stand alone or as `--name=value`.
    pub fn remove(&mut self, options: &[&str]) -> &mut Self {
        self.args.retain(|arg| !options.contains(&arg.text.split('=').next().unwrap_or_default()));
        self
    }

    /// Removes options that have a value, and returns the values.
    pub fn take(&mut self, options: &[&str]) -> Vec<String> {
        let mut args = std::mem::take(&mut self.args).into_iter();
        let mut values = Vec::new();
        while let Some(arg) = args.next() {
            match arg.text.split_once('=') {
                Some((name, value)) if options.contains(&name) => values.push(value.to_owned()),
                None if options.contains(&&*arg.text) => values.extend(args.next().map(|value| value.text)),
                _ => self.args.push(arg),
            }
        }
        values
    }

    pub fn values(&self, options: &[&str]) -> Vec<String> {
        self.clone().take(options)
    }

    /// Removes and returns the arguments that are neither an option nor the value of one. Any option but the
    /// `switches` may have a value, which is then kept: at worst, more tests run.
    pub fn take_operands(&mut self, switches: &str) -> Vec<Word> {
        self.take_operands_by(|option| may_have_value(switches, option))
    }

    pub fn take_operands_by(&mut self, has_value: impl Fn(&str) -> bool) -> Vec<Word> {
        let mut is_value = false;
        let is_operand = |arg: &mut Word| {
            let was_value = is_value;
            let is_option = arg.text.starts_with('-');
            is_value = is_option && !arg.text.contains('=') && has_value(&arg.text);
            !is_option && !was_value
        };
        self.args.extract_if(.., is_operand).collect()
    }

    /// Removes the first of `separators` and what follows, and returns the latter.
    pub fn split_off(&mut self, separators: &[&str]) -> Self {
        let at = self.args.iter().position(|arg| separators.contains(&&*arg.text));
        let args = at.map(|at| self.args.drain(at..).skip(1).collect()).unwrap_or_default();
        Self { args, ..Self::default() }
    }

    /// Adds a folder to a search path, after what the command line or the environment has put there.
    pub fn extend_path(&mut self, name: &str, folder: &str) {
        self.extend_variable(name, ':', folder);
    }

    /// Adds an entry to a variable that holds a list.
    pub fn extend_variable(&mut self, name: &str, separator: char, entry: &str) {
        let prefix = format!("{name}=");
        match self.launcher.iter_mut().rfind(|word| word.raw.starts_with(&prefix)) {
            Some(word) => word.raw += &quote(&format!("{separator}{entry}")),
            None => {
                let raw = format!("{prefix}\"${{{name}:+${name}{separator}}}\"{}", quote(entry));
                self.launcher.insert(0, Word { raw, text: prefix });
            }
        }
    }

    /// The steps before the program as a script of their own, if they do any work.
    pub fn preparation(&self) -> Option<String> {
        let steps = Self { before: self.before.clone(), ..Self::default() };
        (!self.before.iter().all(only_sets_up)).then(|| format!("{} true", steps.script()))
    }
}

/// Whether the word after `option` may be its value. A switch that ends in `*` stands for all that begin so.
pub fn may_have_value(switches: &str, option: &str) -> bool {
    let is_it =
        |switch: &str| switch.strip_suffix('*').map_or(switch == option, |start| option.starts_with(start));
    // `-lv` is two switches, and `-Ilib` has its value already.
    let is_one_option = option.len() == 2 || option.starts_with("--");
    is_one_option && option != "--" && !option.contains('=') && !switches.split(' ').any(is_it)
}

/// Whether the step only enters a folder or sets up an environment.
pub fn only_sets_up(step: &ShellStep) -> bool {
    let program = step.words.iter().find(|word| !word.is_assignment());
    program.is_none_or(|word| listed("cd export unset . source", &word.text))
}

/// The steps with which `line` enters a folder and sets up an environment, with no program after them.
pub fn setup_of(line: &str, dir: &str) -> CommandLine {
    let steps = words::steps(line).unwrap_or_default();
    let mut command = CommandLine { folder: dir.to_owned(), ..CommandLine::default() };
    for step in steps {
        if !only_sets_up(&step) || !matches!(step.operator, "&&" | ";") {
            command.launcher = step.words.into_iter().take_while(Word::is_assignment).collect();
            break;
        }
        if let [cd, target] = &step.words[..]
            && cd.text == "cd"
        {
            command.folder = paths::join(&command.folder, &target.text);
        }
        command.before.push(step);
    }
    command
}
