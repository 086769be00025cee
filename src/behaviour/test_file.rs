//! Writes a test file in the style of the project's runner.

use super::language::ScriptLanguage;
use super::outcome::{CallEnding, ValueView};
use super::program::HOLE;
use super::source::{ImportedName, ProgramSource, quoted};
use super::watched_tests::specifier_from;
use crate::limits::HANG_SECONDS;
use crate::runner::{paths, script_style};

#[derive(Clone)]
pub struct TestStyle {
    pub language: ScriptLanguage,
    pub runner: Option<&'static str>,
    /// The folder of the tests, from which JavaScript names the project's modules.
    pub folder: String,
    /// Whether JavaScript imports with `import`, and not with `require`.
    pub is_module: bool,
    /// Whether a compiler may check types, which a recorded call need not satisfy.
    pub is_typed: bool,
}

/// What a test holds a program to.
pub enum HeldTo<'a> {
    /// It ends as it did, and this view of its result is as it was.
    Ending(&'a CallEnding, Option<&'a ValueView>),
    EndingInTime,
}

impl TestStyle {
    /// The style for a new file at `path`, beside a test that has the text `neighbour`.
    pub fn new(language: ScriptLanguage, runner: Option<&'static str>, path: &str, neighbour: &str) -> Self {
        Self {
            language,
            runner,
            folder: paths::parent(path).into(),
            is_module: has_import(neighbour),
            is_typed: paths::extension(path).contains("ts"),
        }
    }

    /// A file with one test. `title` is one line.
    pub fn test(&self, title: &str, source: &ProgramSource, held_to: HeldTo<'_>) -> String {
        let mut imports: Vec<_> = source.imports.iter().map(|import| self.import(import)).collect();
        let body = match self.language {
            ScriptLanguage::Python => self.python_body(source, held_to, &mut imports),
            ScriptLanguage::JavaScript => self.javascript_body(source, held_to, &mut imports),
        };
        self.file(title, imports, &body, "")
    }

    /// A file whose one test has these statements. `timeout` follows the function in JavaScript's `it(…)`.
    pub fn file(&self, title: &str, mut imports: Vec<String>, body: &str, timeout: &str) -> String {
        let title = quoted(title, self.language);
        let style = script_style(self.runner);
        let (is_async, is_pytest) = (body.contains("await "), self.runner == Some("pytest"));
        let test = match self.language {
            ScriptLanguage::Python if is_pytest => {
                format!("\ndef test_behaves_as_before():\n{}", indented(&format!("{title}\n{body}"), 4))
            }
            ScriptLanguage::Python => {
                imports.insert(0, "import unittest".into());
                let body = indented(&format!("{title}\n{body}"), 8);
                format!("\nclass TestBehaviour(unittest.TestCase):\n    def test_is_as_before(self):\n{body}")
            }
            ScriptLanguage::JavaScript if style.declares_tests => {
                imports.splice(0..0, style.module.map(|module| self.library(module, "it", "it")));
                let kind = if is_async { "async " } else { "" };
                format!("it({title}, {kind}() => {{\n{}}}{timeout});\n", indented(body, 2))
            }
            ScriptLanguage::JavaScript if is_async => {
                format!("// {title}\n(async () => {{\n{}}})();\n", indented(body, 2))
            }
            ScriptLanguage::JavaScript => format!("// {title}\n{body}\n"),
        };
        imports.splice(0..0, self.is_typed.then(|| "// @ts-nocheck".into()));
        imports.dedup();
        format!("{}\n\n{test}", imports.join("\n")).trim_start().into()
    }

    /// A module of the project, as a quoted specifier.
    pub fn specifier(&self, module: &str) -> String {
        quoted(&specifier_from(&self.folder, module), self.language)
    }

    pub fn library(&self, module: &str, name: &str, binding: &str) -> String {
        let how = if self.is_module || module == "vitest" { "import" } else { "require" };
        self.import(&ImportedName {
            module: format!("{how} {module}"),
            name: name.into(),
            binding: binding.into(),
        })
    }

    fn import(&self, ImportedName { module, name, binding }: &ImportedName) -> String {
        let named =
            |between: &str| if name == binding { name.clone() } else { format!("{name}{between}{binding}") };
        let (how, specifier) = module.split_once(' ').unwrap_or_default();
        let specifier = self.specifier(specifier);
        match (self.language, how, name.as_str()) {
            (ScriptLanguage::Python, ..) if module.is_empty() => format!("import {}", named(" as ")),
            (ScriptLanguage::Python, ..) => format!("from {module} import {}", named(" as ")),
            (_, "require", "*") => format!("const {binding} = require({specifier});"),
            (_, "require", _) => format!("const {{ {} }} = require({specifier});", named(": ")),
            // A CommonJS test can have imported it only with `await import(…)`.
            (_, _, "*") if !self.is_module => format!("const {binding} = require({specifier});"),
            (_, _, "*") => format!("import * as {binding} from {specifier};"),
            (_, _, "default") => format!("import {binding} from {specifier};"),
            _ => format!("import {{ {} }} from {specifier};", named(" as ")),
        }
    }

    fn python_body(&self, source: &ProgramSource, held_to: HeldTo<'_>, imports: &mut Vec<String>) -> String {
        let with_last = |last: String| [&source.setup[..], &[last]].concat().join("\n");
        let is_pytest = self.runner == Some("pytest");
        match held_to {
            HeldTo::Ending(CallEnding::Threw(error), _) => {
                let mut class = error.class().to_owned();
                if !error.module.is_empty() {
                    imports.push(format!(
                        "from {} import {}",
                        error.module,
                        class.split('.').next().unwrap_or_default()
                    ));
                }
                imports.splice(0..0, is_pytest.then(|| "import pytest".into()));
                class = format!("{}({class})", if is_pytest { "pytest.raises" } else { "self.assertRaises" });
                format!("with {class}:\n{}", indented(&with_last(source.last.clone()), 4))
            }
            HeldTo::Ending(_, Some(view)) => {
                let actual = view.form.replace(HOLE, &source.last);
                with_last(match &*view.text {
                    _ if !is_pytest => format!("self.assertEqual({actual}, {})", view.text),
                    "None" | "True" | "False" => format!("assert {actual} is {}", view.text),
                    expected => format!("assert {actual} == {expected}"),
                })
            }
            HeldTo::Ending(_, None) => with_last(source.last.clone()),
            HeldTo::EndingInTime => {
                imports.splice(0..0, is_pytest.then(|| "import pytest".into()));
                imports.insert(0, "import signal".into());
                let fail = if is_pytest { "pytest.fail" } else { "self.fail" };
                format!(
                    "signal.signal(signal.SIGALRM, lambda *_: {fail}(\"it did not return\"))\n\
                     signal.alarm({HANG_SECONDS})\ntry:\n{}finally:\n    signal.alarm(0)",
                    indented(&with_last(source.last.clone()), 4)
                )
            }
        }
    }

    fn javascript_body(
        &self,
        source: &ProgramSource,
        held_to: HeldTo<'_>,
        imports: &mut Vec<String>,
    ) -> String {
        let with_last = |last: String| [&source.setup[..], &[last + ";"]].concat().join("\n");
        let kind = if source.is_async() { "async " } else { "" };
        let function = |last: String| format!("{kind}() => {{\n{}}}", indented(&with_last(last), 2));
        let mut uses = |module: &str, name: &str| imports.insert(0, self.library(module, name, name));
        match held_to {
            HeldTo::Ending(CallEnding::Threw(error), _) => {
                let check = if source.is_async() { "rejects" } else { "throws" };
                uses("assert", check);
                let name = quoted(error.class(), self.language);
                let class =
                    if error.class().is_empty() { String::new() } else { format!(", {{ name: {name} }}") };
                format!(
                    "{}{check}({}{class});",
                    kind.replace("async", "await"),
                    function(source.last.clone())
                )
            }
            HeldTo::Ending(_, Some(view)) => {
                uses("assert", "deepStrictEqual");
                with_last(format!(
                    "deepStrictEqual({}, {})",
                    view.form.replace(HOLE, &source.last),
                    view.text
                ))
            }
            HeldTo::Ending(_, None) => with_last(source.last.clone()),
            HeldTo::EndingInTime => {
                uses("vm", "runInNewContext");
                let call = function(source.last.clone());
                let run =
                    format!("runInNewContext(\"call()\", {{ call }}, {{ timeout: {HANG_SECONDS}000 }})");
                let late = format!(
                    "new Promise((_, fail) => setTimeout(fail, {HANG_SECONDS}000, new Error(\"no answer\")))"
                );
                let run =
                    if source.is_async() { format!("await Promise.race([{run}, {late}])") } else { run };
                format!("const call = {call};\n{run};")
            }
        }
    }
}

pub fn has_import(source: &str) -> bool {
    source.lines().any(|line| line.starts_with("import ") && !line.contains("require("))
}

/// Each line ends in a newline.
fn indented(code: &str, spaces: usize) -> String {
    code.lines().map(|line| format!("{}{line}", " ".repeat(spaces)).trim_end().to_owned() + "\n").collect()
}
