//! The files and the command that make a project of one function and its test, in each language.

use std::time::Duration;

use super::FunctionTask;
use super::needs::Need;
use crate::syntax::{self, Language};
use crate::tasks::scratch::FileTexts;
use crate::text::{mentions, pattern};

const SCRIPT_TIME: Duration = Duration::from_secs(3);
const COMPILED_TIME: Duration = Duration::from_secs(20);
const GO_MODULE: &str = "module solution\n\ngo 1.18\n";
const TESTIFY: &str = "require github.com/stretchr/testify v0.0.0\n\nreplace github.com/stretchr/testify => ./third_party/testify\n";
/// Each crate that some Rust rows need: how its use shows, its `use` line and its line in the manifest.
const CRATES: [(&str, &str, &str); 3] = [
    ("rand::", "use rand::Rng;\n", "rand = \"0.4\"\n"),
    ("Regex", "use regex::Regex;\n", "regex = \"1\"\n"),
    ("md5::", "use md5;\n", "md5 = \"0.7\"\n"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Python,
    JavaScript,
    TypeScript,
    Ruby,
    Php,
    Perl,
    Bash,
    Rust,
    Go,
    Java,
    Cpp,
}

impl Layout {
    /// What follows the start of a function that is not written yet.
    pub fn stub(self) -> &'static str {
        match self {
            Self::Python => "    raise NotImplementedError\n",
            Self::JavaScript | Self::TypeScript => "  throw new Error('not written')\n}\n",
            Self::Ruby => "  raise 'not written'\nend\n",
            Self::Php => "    throw new Exception('not written');\n}\n",
            Self::Perl => "    die 'not written';\n}\n",
            Self::Bash => "    echo 'not written'\n}\n",
            Self::Rust => "    todo!()\n}\n",
            Self::Go => "    panic(\"not written\")\n}\n",
            Self::Java => "        throw new UnsupportedOperationException();\n    }\n}\n",
            Self::Cpp => "    throw 0;\n}\n",
        }
    }

    /// Makes a task in which all of `test` is shown. The test calls the function as if it stood beside it.
    pub fn task(self, name: String, broken: String, fixed: Option<String>, test: &str) -> FunctionTask {
        let is_compiled = matches!(self, Self::Rust | Self::Go | Self::Java | Self::Cpp);
        let mut task = FunctionTask {
            language: None,
            name,
            case: None,
            complaint: None,
            code_path: "solution.py",
            broken,
            fixed,
            test_path: "test_solution.py",
            test: String::new(),
            held_back: Vec::new(),
            command: "python3 test_solution.py",
            time: if is_compiled { COMPILED_TIME } else { SCRIPT_TIME },
            support: FileTexts::new(),
            need: None,
        };
        match self {
            Self::Python => task.test = format!("from solution import *\n\n{}\n", test.trim()),
            Self::JavaScript => task.lay_out_javascript(test),
            Self::TypeScript => task.lay_out_typescript(test),
            Self::Ruby => task.lay_out_script(
                ["solution.rb", "test_solution.rb", "ruby test_solution.rb"],
                format!("require_relative 'solution'\n{test}\n"),
            ),
            Self::Php => task.lay_out_script(
                ["solution.php", "tests/solution_test.php", "php tests/solution_test.php"],
                format!("<?php\nrequire './solution.php';\n\n{test}\n"),
            ),
            Self::Perl => task.lay_out_perl(test),
            Self::Bash => task.lay_out_script(
                ["solution.sh", "tests/solution.sh", "bash tests/solution.sh"],
                format!("#!/bin/bash\n. ./solution.sh\n\n{test}\n"),
            ),
            Self::Rust => task.lay_out_rust(test),
            Self::Go => task.lay_out_go(test),
            Self::Java => task.lay_out_java(test),
            Self::Cpp => task.lay_out_cpp(test),
        }
        FunctionTask { language: Language::of(task.code_path), ..task }
    }
}

impl FunctionTask {
    fn fullest_code(&self) -> &str {
        self.fixed.as_ref().unwrap_or(&self.broken)
    }

    fn rewrite(&mut self, change: impl Fn(&str) -> String) {
        self.broken = change(&self.broken);
        self.fixed = self.fixed.as_deref().map(change);
    }

    fn lay_out_script(&mut self, [code_path, test_path, command]: [&'static str; 3], test: String) {
        self.code_path = code_path;
        self.test_path = test_path;
        self.command = command;
        self.test = test;
    }

    fn lay_out_typescript(&mut self, test: &str) {
        self.rewrite(|code| pattern(r"(?m)^function ").replace_all(code, "export function ").into_owned());
        let imports = "import assert from 'node:assert'\nimport { test } from 'bun:test'\n";
        let test = format!("{imports}import {{ {} }} from './solution'\n\n{test}\n", self.name);
        self.lay_out_script(["solution.ts", "solution.test.ts", "bun test"], test);
    }

    fn lay_out_perl(&mut self, test: &str) {
        // A file that is required has to end in a true value.
        self.rewrite(|code| format!("{code}\n1;\n"));
        self.need = test.contains("Test::Deep").then_some(Need::TestDeep);
        let test = format!("require './solution.pl';\n{test}\n");
        self.lay_out_script(["solution.pl", "tests/solution.pl", "perl tests/solution.pl"], test);
    }

    fn lay_out_javascript(&mut self, test: &str) {
        let functions = syntax::items(Language::JavaScript, self.fullest_code().as_bytes()).into_iter();
        let functions = functions.filter(|it| it.kind == syntax::ItemKind::Function).map(|it| it.name);
        let names = functions.filter(|name| mentions(test, name)).collect::<Vec<_>>().join(", ");
        self.rewrite(|code| format!("{}\n\nmodule.exports = {{ {names} }}\n", code.trim_end()));
        // `console.assert` lets a failing program end well.
        let test = test.replace("console.assert(", "assert(");
        self.test = format!(
            "const assert = require('node:assert')\nconst {{ {names} }} = require('./solution.js')\n\n{test}"
        );
        self.code_path = "solution.js";
        self.test_path = "test.js";
        self.command = "node test.js";
    }

    fn lay_out_rust(&mut self, test: &str) {
        let mut manifest =
            "[package]\nname = \"solution\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[dependencies]\n"
                .to_owned();
        for (sign, import, dependency) in CRATES {
            if [&self.broken, self.fullest_code(), test]
                .iter()
                .any(|code| code.replace(import, "").contains(sign))
            {
                manifest += dependency;
                self.need = Some(Need::Crates);
            } else {
                self.rewrite(|code| code.replace(import, ""));
            }
        }
        self.rewrite(|code| {
            let code = code.replace("fn main(){}", "");
            let code = pattern(r"(?m)^fn ").replace_all(code.trim(), "pub fn ");
            format!("#![allow(warnings)]\n{code}\n\n#[cfg(test)]\nmod tests;\n")
        });
        self.test = format!("use super::*;\n{test}");
        self.support =
            [("Cargo.toml".into(), manifest), (".gitignore".into(), "/target\nCargo.lock\n".into())].into();
        self.code_path = "src/lib.rs";
        self.test_path = "src/tests.rs";
        self.command = "cargo test --lib";
    }

    fn lay_out_go(&mut self, test: &str) {
        // An import that is not used does not compile.
        let used_imports = |code: &str| {
            let kept = |found: &regex::Captures| {
                if code.contains(&format!("{}.", &found[1])) { found[0].to_owned() } else { String::new() }
            };
            pattern(r#"(?m)^\s*"(?:[\w.]+/)*(\w+)"\n"#).replace_all(code, kept).into_owned()
        };
        self.rewrite(|code| format!("package main\n\n{}", used_imports(code)));
        self.test = used_imports(test);
        self.support = [("go.mod".into(), GO_MODULE.into())].into();
        if test.contains("testify") {
            let module = format!("{GO_MODULE}\n{TESTIFY}");
            let files = [
                ("go.mod", &*module),
                ("third_party/testify/go.mod", "module github.com/stretchr/testify\n"),
                ("third_party/testify/assert/assert.go", include_str!("../../../assets/bench/assert.go")),
            ];
            self.support = files.map(|(path, text)| (path.into(), text.into())).into();
        }
        self.code_path = "solution.go";
        self.test_path = "solution_test.go";
        self.command = "go test -vet=off";
    }

    fn lay_out_java(&mut self, test: &str) {
        let imports: String =
            self.fullest_code().split_inclusive('\n').filter(|line| line.starts_with("import ")).collect();
        self.test = format!("{imports}\n{}\n", test.replacen("class Main", "class SolutionTest", 1));
        self.support = [(".gitignore".into(), "/classes\n".into())].into();
        self.code_path = "Solution.java";
        self.test_path = "SolutionTest.java";
        self.command =
            "javac -d classes Solution.java SolutionTest.java && java -ea -cp classes SolutionTest";
    }

    fn lay_out_cpp(&mut self, test: &str) {
        self.test = format!("#include \"solution.hpp\"\n{test}");
        self.support = [(".gitignore".into(), "/test\n".into())].into();
        self.code_path = "solution.hpp";
        self.test_path = "test.cpp";
        let is_linked = self.fullest_code().contains("openssl");
        self.command = if is_linked {
            "g++ -o test test.cpp -lcrypto && ./test"
        } else {
            "g++ -o test test.cpp && ./test"
        };
    }
}
