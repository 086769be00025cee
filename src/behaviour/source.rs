//! Writes a program as source. The replay, the test and the line that the user reads all come from here.

use std::fmt::Write;

use serde::Serialize;

use super::language::ScriptLanguage;
use super::program::{CallProgram, HOLE, ProgramLine, Term, TermKind};
use crate::runner::listed;

/// Words that a variable cannot have, or that a test needs for something else.
const RESERVED: &str = "list dict set tuple str int float bool bytes type len repr iter next object range map filter \
    function class default import export new delete in is if for while with try case switch return yield await async \
    lambda global pass raise assert self pytest unittest signal it vm require module package interface enum var let const";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ProgramSource {
    pub imports: Vec<ImportedName>,
    /// The statements that come before `last`.
    pub setup: Vec<String>,
    /// The expression that gives the program's result.
    pub last: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ImportedName {
    /// In JavaScript it begins with `require ` or `import `. In Python it is empty for `import NAME`.
    pub module: String,
    pub name: String,
    pub binding: String,
}

impl ImportedName {
    /// Reads the text of a [`TermKind::Import`].
    pub fn parse(text: &str, language: ScriptLanguage) -> Self {
        let (rest, binding) = text.rsplit_once(' ').unwrap_or(("", text));
        let (module, name) = language.pick((rest, binding), rest.rsplit_once(' ').unwrap_or((rest, "*")));
        Self { module: module.into(), name: name.into(), binding: binding.into() }
    }
}

impl ProgramSource {
    pub fn of(program: &CallProgram, language: ScriptLanguage) -> Self {
        let lines = inlined(&program.lines);
        let mut writer = SourceWriter { language, imports: Vec::new(), variables: Vec::new() };
        // Names that have to stay are given out first.
        for line in lines.iter().filter(|line| has_fixed_name(line)) {
            writer.variables.push((line.name.clone(), line.name.clone()));
            let import =
                ImportedName { binding: line.name.clone(), ..ImportedName::parse(&line.term.text, language) };
            if line.term.kind == TermKind::Import && !writer.imports.contains(&import) {
                writer.imports.push(import);
            }
        }
        for line in &lines {
            line.term.visit(&mut |term| writer.note_import(term));
        }
        let mut setup = Vec::new();
        let mut last = String::new();
        for (at, line) in lines.iter().enumerate() {
            let code = writer.term(&line.term);
            let is_used = lines[at + 1..].iter().any(|later| later.term.variables().contains(&&*line.name));
            if line.is_statement {
                // The result of an assignment is what it leaves of its object.
                let result = line.term.variables().first().map(|name| writer.variable(name));
                last = result.unwrap_or_else(|| language.pick("None", "undefined").into());
                setup.push(code);
            } else if at + 1 == lines.len() {
                last = code;
            } else if has_fixed_name(line) && line.term.kind == TermKind::Import {
                // It is among the imports.
            } else if is_used || has_fixed_name(line) {
                let name = writer.variable(&line.name);
                setup.push(language.pick(format!("{name} = {code}"), format!("const {name} = {code};")));
            } else {
                setup.push(code + language.pick("", ";"));
            }
        }
        Self { imports: writer.imports, setup, last }
    }

    pub fn is_async(&self) -> bool {
        self.setup.iter().chain([&self.last]).any(|code| code.contains("(await "))
    }

    /// The program on one line, with its result put into `form`.
    pub fn one_line(&self, form: &str) -> String {
        let last = form.replace(HOLE, &self.last);
        let flat = |code: &String| {
            let lines: Vec<_> = code.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
            lines.join(" ").trim_end_matches(';').to_owned()
        };
        self.setup.iter().chain([&last]).map(flat).collect::<Vec<_>>().join("; ")
    }
}

fn has_fixed_name(line: &ProgramLine) -> bool {
    !line.name.is_empty() && !line.name.contains('#')
}

/// Moves each call whose result only the next line uses into that line.
fn inlined(lines: &[ProgramLine]) -> Vec<ProgramLine> {
    let uses: Vec<_> = lines.iter().flat_map(|line| line.term.variables()).collect();
    let mut kept: Vec<ProgramLine> = Vec::new();
    for line in lines {
        let mut line = line.clone();
        while let Some(previous) = kept.pop_if(|previous| {
            previous.term.is_call()
                && !line.is_statement
                && !has_fixed_name(previous)
                && line.term.variables().contains(&&*previous.name)
                && uses.iter().filter(|name| **name == previous.name).count() == 1
        }) {
            line.term.substitute(&previous.name, &previous.term);
        }
        kept.push(line);
    }
    kept
}

struct SourceWriter {
    language: ScriptLanguage,
    imports: Vec<ImportedName>,
    /// Each variable's name in the program, and in the source.
    variables: Vec<(String, String)>,
}

impl SourceWriter {
    fn free_name(&self, wanted: &str) -> String {
        let is_free = |name: &String| {
            self.imports.iter().all(|import| import.binding != *name)
                && self.variables.iter().all(|(_, taken)| taken != name)
        };
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        std::iter::once(wanted.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
    }

    fn binding(&self, import: &ImportedName) -> Option<&str> {
        let known = self.imports.iter().find(|it| it.module == import.module && it.name == import.name)?;
        Some(&known.binding)
    }

    fn note_import(&mut self, term: &Term) {
        if term.kind == TermKind::Import {
            let import = ImportedName::parse(&term.text, self.language);
            if self.binding(&import).is_none() {
                self.imports.push(ImportedName { binding: self.free_name(&import.binding), ..import });
            }
        }
    }

    fn variable(&mut self, name: &str) -> String {
        if let Some((_, given)) = self.variables.iter().find(|(known, _)| known == name) {
            return given.clone();
        }
        let wanted = name.split('#').next().filter(|word| is_name(word) && !listed(RESERVED, word));
        let given = self.free_name(wanted.unwrap_or("value"));
        self.variables.push((name.into(), given.clone()));
        given
    }

    fn term(&mut self, term: &Term) -> String {
        use TermKind::*;
        let Term { kind, text, .. } = term;
        let is_python = self.language == ScriptLanguage::Python;
        let parts: Vec<_> = term.parts.iter().map(|part| self.term(part)).collect();
        let items = || parts.join(", ");
        match kind {
            Nothing | Flag | Integer | Float | Atom | Field => text.clone(),
            Text => quoted(text, self.language),
            Bytes if is_python => format!("b{}", quoted_bytes(text)),
            Bytes => format!("Buffer.from({}, \"latin1\")", quoted_bytes(text)),
            List => format!("[{}]", items()),
            Tuple if parts.len() == 1 => format!("({},)", items()),
            Tuple => format!("({})", items()),
            Set if parts.is_empty() => "set()".into(),
            Map if text == "bare" => format!("{{__proto__: null, {}}}", items()),
            Set | Map => format!("{{{}}}", items()),
            Pair => match &term.parts[0] {
                _ if is_python => parts.join(": "),
                Term { kind: Text, text, .. } if is_name(text) && text != "__proto__" => {
                    format!("{text}: {}", parts[1])
                }
                Term { kind: Text, text, .. } if text != "__proto__" => parts.join(": "),
                _ => format!("[{}]: {}", parts[0], parts[1]),
            },
            Variable => self.variable(text),
            Import => self.binding(&ImportedName::parse(text, self.language)).unwrap_or_default().into(),
            Member => format!("{}.{text}", parts[0]),
            Call => format!("{}({})", parts[0], parts[1..].join(", ")),
            New if parts[0].contains('(') => format!("new ({})({})", parts[0], parts[1..].join(", ")),
            New => format!("new {}({})", parts[0], parts[1..].join(", ")),
            Argument => items(),
            Keyword => format!("{text}={}", items()),
            Code => {
                let filled = parts.iter().map(String::as_str).chain([""]);
                text.split(HOLE).zip(filled).flat_map(|(code, part)| [code, part]).collect()
            }
        }
    }
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A string literal in which nothing is invisible.
pub fn quoted(text: &str, language: ScriptLanguage) -> String {
    escaped(text, |c| match u32::from(c) {
        _ if c.is_alphanumeric() => c.into(),
        code @ ..0x10000 => format!("\\u{code:04x}"),
        code => language.pick(format!("\\U{code:08x}"), format!("\\u{{{code:x}}}")),
    })
}

fn quoted_bytes(text: &str) -> String {
    escaped(text, |c| format!("\\x{:02x}", u32::from(c) & 0xff))
}

fn escaped(text: &str, beyond_ascii: impl Fn(char) -> String) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => literal.extend(c.escape_default()),
            ' '..='~' => literal.push(c),
            _ if c.is_ascii() => _ = write!(literal, "\\x{:02x}", u32::from(c)),
            _ => literal += &beyond_ascii(c),
        }
    }
    literal + "\""
}
