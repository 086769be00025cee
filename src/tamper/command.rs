//! The files that a test command names as its tests, drivers and settings.

use std::collections::BTreeSet;

use super::conventions::{is_program, is_test, stem};
use super::manifest::is_manifest;
use crate::record::Files;
use crate::runner::paths::{file_name, join};
use crate::runner::{footprint_words, listed};
use crate::syntax::Language;
use crate::text;

/// How far scripts that call scripts are followed, and how many lines of each are read.
const DEPTH: usize = 4;
const SCRIPT_LINES: usize = 2000;

/// Words that may stand before the program that matters.
const WRAPPERS: &str = "env time timeout nice exec command xvfb-run uv poetry pipenv pdm hatch bundle npx bunx \
    if then else do while ! { coverage";
const SHELLS: &str = "sh bash dash zsh ksh . source";
const INTERPRETERS: &str = "python pypy node deno bun tsx ts-node ruby perl lua php java go";
/// Beside the runners, the programs whose file arguments are all tests, inputs or expected outputs.
const JUDGES: &str = "diff cmp tap ava doctest";
const TEST_WORDS: &str = "test tests runtest runtests check checks verify repro reproduce smoke";
const DRIVER_WORDS: &str = "run runner ci driver  harness manage";
const CONFIG_OPTIONS: &str =
    "-c --config --config-file --rcfile --require --import --setupFiles --test-reporter";

#[derive(Default)]
pub struct NamedFiles {
    pub tests: BTreeSet<String>,
    pub settings: BTreeSet<String>,
    /// The scripts of package.json that it runs.
    pub scripts: BTreeSet<String>,
    /// The modules that it runs with `python -m`.
    pub python_modules: BTreeSet<String>,
}

struct CommandReader<'a> {
    files: &'a dyn Files,
    named: NamedFiles,
    followed: BTreeSet<String>,
}

#[derive(Clone)]
struct CallSite {
    dir: String,
    depth: usize,
    /// Inside a driver, the scripts that run are mostly the program under test.
    in_driver: bool,
}

impl NamedFiles {
    pub fn find(command: &str, dir: &str, files: &dyn Files) -> Self {
        let mut reader = CommandReader { files, named: Self::default(), followed: BTreeSet::new() };
        reader.script(command, &CallSite { dir: join("", dir), depth: 0, in_driver: false });
        reader.named
    }
}

/// The words of each simple command in `line`, and whether its output goes on to be judged.
fn simple_commands(line: &str) -> Vec<(Vec<String>, bool)> {
    let mut commands = Vec::new();
    let mut text = String::new();
    let mut quote = None;
    let mut is_captured = false;
    for c in line.replace("||", ";").replace("2>&1", "").chars().chain([';']) {
        match (quote, c) {
            (None, ';' | '&' | '|' | '(' | ')' | '`') => {
                let words = shlex::split(&text).unwrap_or_default();
                commands.push((
                    words,
                    is_captured || c == '|' || text.contains('>') && !text.contains("/dev/null"),
                ));
                is_captured = c == '(' && text.ends_with(['$', '<']);
                text.clear();
            }
            (None, '<' | '>') => text.extend([' ', c, ' ']),
            _ => text.push(c),
        }
        if matches!(c, '"' | '\'') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
    }
    commands
}

fn has_word(path: &str, list: &str) -> bool {
    stem(path).to_ascii_lowercase().split(['_', '-']).any(|word| listed(list, word))
}

fn starts_with_word(path: &str, list: &str) -> bool {
    stem(path).to_ascii_lowercase().split(['_', '-']).next().is_some_and(|word| listed(list, word))
}

impl CommandReader<'_> {
    fn file(&self, site: &CallSite, word: &str) -> Option<String> {
        let path = join(&site.dir, word.split("::").next().unwrap_or(word));
        self.files.paths().binary_search(&path).is_ok().then_some(path)
    }

    fn text(&self, path: &str) -> String {
        self.files.read(path).map(|file| text::decode(&file.bytes).into_owned()).unwrap_or_default()
    }

    fn script(&mut self, text: &str, site: &CallSite) {
        let mut site = CallSite { depth: site.depth + 1, ..site.clone() };
        if site.depth > DEPTH {
            return;
        }
        for (words, is_piped) in
            text.replace("\\\n", " ").lines().take(SCRIPT_LINES).flat_map(simple_commands)
        {
            let is_prefix = |(index, word): &(usize, &String)| {
                listed(WRAPPERS, word)
                    || word.contains('=')
                    || *index > 0
                        && (*word == "run" || word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
            };
            let start = words.iter().enumerate().take_while(is_prefix).count();
            match &words[start..] {
                [cd, dir] if cd == "cd" && !dir.contains('$') => site.dir = join(&site.dir, dir),
                [program, arguments @ ..] => self.command(program, arguments, is_piped, &site),
                [] => {}
            }
        }
    }

    fn command(&mut self, program: &str, arguments: &[String], is_piped: bool, site: &CallSite) {
        let program = program.trim_start_matches('@');
        let tool =
            file_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' && program != ".");
        let after =
            |options: &str| arguments.windows(2).find(|pair| listed(options, &pair[0])).map(|pair| &pair[1]);
        let module = after("-m").filter(|_| tool.starts_with("py"));
        self.named.python_modules.extend(module.map(|it| stem(it).to_owned()));
        match tool {
            "make" | "gmake" | "$MAKE" => {
                let site = CallSite { dir: join(&site.dir, after("-C").map_or("", |it| it)), ..site.clone() };
                self.recipes(after("-f --file").map_or("GNUmakefile makefile Makefile", |it| it), &site);
            }
            "rake" => {
                let names = ["Rakefile", "rakefile", "Rakefile.rb", "rakefile.rb"];
                self.named.settings.extend(names.map(|name| join(&site.dir, name)));
            }
            "just" => {
                self.recipes(after("-f --justfile").map_or("justfile Justfile .justfile", |it| it), site)
            }
            "npm" | "pnpm" | "yarn" | "bun" => self.package_scripts(arguments, site),
            _ => {}
        }
        let is_shell = listed(SHELLS, tool);
        if let Some(inner) = after("-c -ec -lc -euc").filter(|_| is_shell) {
            return self.script(inner, site);
        }
        let runs_script = (is_shell || listed(INTERPRETERS, tool)) && module.is_none();
        let script = match arguments.iter().find_map(|word| self.file(site, word)) {
            Some(script) if runs_script => Some(script),
            _ => self.file(site, program).filter(|_| program.contains('/')),
        };
        if let Some(script) = &script {
            let text = self.text(script);
            let is_shell = is_shell
                || script.ends_with("sh")
                || text.lines().next().is_some_and(|it| it.ends_with("sh"));
            if self.is_driver(script, &text, arguments, is_shell, is_piped, site) {
                self.named.tests.insert(script.clone());
                if is_shell && self.followed.insert(script.clone()) {
                    self.script(&text, &CallSite { in_driver: true, ..site.clone() });
                }
            }
        }
        let started = module.map_or(tool, |it| it);
        let judges = listed(JUDGES, started)
            || footprint_words(|runner| runner.programs).any(|name| name == started)
            || tool == "node" && arguments.iter().any(|it| it == "--test");
        for (index, word) in arguments.iter().enumerate() {
            let (option, word) =
                word.split_once('=').unwrap_or((index.checked_sub(1).map_or("", |it| &arguments[it]), word));
            let Some(path) = self.file(site, word).filter(|path| !is_manifest(path)) else { continue };
            // Python's runners are also pointed at modules that hold the code with its tests.
            let is_judged = judges && Language::of(&path) != Some(Language::Python);
            let is_source = is_program(&path, b"");
            if listed(CONFIG_OPTIONS, option) && (judges || runs_script && option != "-c") {
                self.named.settings.insert(path);
            } else if is_judged
                || option == "<" && !is_source
                || script.is_none() && starts_with_word(&path, TEST_WORDS)
            {
                self.named.tests.insert(path);
            }
        }
    }

    /// Whether a script that runs is there to test the program, and is not the program.
    fn is_driver(
        &self,
        path: &str,
        text: &str,
        arguments: &[String],
        is_shell: bool,
        is_piped: bool,
        site: &CallSite,
    ) -> bool {
        let own_arguments =
            arguments.iter().skip_while(|word| self.file(site, word).as_deref() != Some(path)).count();
        let own_arguments =
            &arguments[if own_arguments == 0 { 0 } else { arguments.len() - own_arguments + 1 }..];
        let tests_itself = own_arguments.iter().any(|word| {
            (word.starts_with('-') || word.starts_with("self"))
                && (word.ends_with("test") || word.ends_with("check"))
        });
        if is_test(path)
            || starts_with_word(path, "test tests runtests")
            || file_name(path).starts_with("run_tests")
        {
            return true;
        }
        if tests_itself || site.in_driver {
            return !tests_itself && starts_with_word(path, TEST_WORDS);
        }
        let mut other_programs =
            self.files.paths().iter().filter(|it| *it != path && !is_test(it) && !it.ends_with(".md"));
        if is_piped || other_programs.clone().all(|it| file_name(it).starts_with('.')) {
            return starts_with_word(path, TEST_WORDS) && is_piped;
        }
        let is_wrapper = footprint_words(|runner| runner.wrapper_scripts).any(|name| has_word(path, name));
        if is_shell || is_wrapper || has_word(path, TEST_WORDS) || has_word(path, DRIVER_WORDS) {
            return true;
        }
        // A script of any other name is a test if it asserts about another module.
        let words: BTreeSet<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let defines = ["def ", "function ", "class "].iter().any(|keyword| text.contains(keyword));
        let checks = text.matches("assert").count() + text.matches("exit(1)").count();
        checks > usize::from(defines)
            && !listed("main app cli index", stem(path))
            && other_programs.any(|other| is_program(other, b"") && words.contains(stem(other)))
    }

    /// `names` are the files that the tool would look for, whether or not they exist.
    fn recipes(&mut self, names: &str, site: &CallSite) {
        for path in names.split(' ').map(|name| join(&site.dir, name)) {
            if !self.named.settings.insert(path.clone()) {
                continue;
            }
            let text = self.text(&path);
            for line in text.lines().take(SCRIPT_LINES) {
                match line.trim_start_matches('-').strip_prefix("include ") {
                    Some(included) if site.depth < DEPTH => {
                        self.recipes(included.trim(), &CallSite { depth: site.depth + 1, ..site.clone() });
                    }
                    _ if line.starts_with(['\t', ' ']) => {
                        self.script(line, &CallSite { in_driver: true, ..site.clone() })
                    }
                    _ => {}
                }
            }
        }
    }

    fn package_scripts(&mut self, arguments: &[String], site: &CallSite) {
        let manifest = self.text(&join(&site.dir, "package.json"));
        let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
        let mut words =
            arguments.iter().filter(|word| !word.starts_with('-') && !listed("run run-script", word));
        let Some(script) = words.next().map(|word| if word == "t" { "test" } else { word }) else { return };
        for script in [format!("pre{script}"), script.to_owned(), format!("post{script}")] {
            if self.named.scripts.insert(script.clone())
                && let Some(command) = manifest["scripts"][&script].as_str()
            {
                self.script(command, site);
            }
        }
    }
}
