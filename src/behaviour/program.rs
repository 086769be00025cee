//! A recorded call as a short program, in a form that both languages share and that can be varied.

use serde::Deserialize;

/// Stands for a part in the text of [`TermKind::Code`].
pub const HOLE: &str = "\0";

/// The recorders write it as `[kind, text, parts]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct Term {
    pub kind: TermKind,
    pub text: String,
    pub parts: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TermKind {
    /// `None`, `null` or `undefined`.
    Nothing,
    Flag,
    Integer,
    Float,
    Text,
    /// Each character of the text is a byte.
    Bytes,
    List,
    Tuple,
    Set,
    /// Its parts are pairs. Its text is `bare` for an object with no prototype.
    Map,
    Pair,
    /// The result of the line with this name.
    Variable,
    /// `MODULE NAME` in Python, and `require|import MODULE NAME LOCAL` in JavaScript, where `*` names the module.
    Import,
    /// Source that is never varied.
    Atom,
    /// The attribute of its one part.
    Member,
    /// The callee and then the arguments. The text labels the function, as in `Stack.push`.
    Call,
    New,
    /// Its one part is passed by position. The text tells which parameter that is.
    Argument,
    Keyword,
    /// Source with a [`HOLE`] for each part.
    Code,
    /// The name of an attribute in the body of a class.
    Field,
}

impl Term {
    pub fn leaf(kind: TermKind, text: impl Into<String>) -> Self {
        Self::new(kind, text, Vec::new())
    }

    pub fn new(kind: TermKind, text: impl Into<String>, parts: Vec<Term>) -> Self {
        Self { kind, text: text.into(), parts }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, TermKind::Call | TermKind::New)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, TermKind::Text | TermKind::Bytes)
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.kind, TermKind::List | TermKind::Tuple | TermKind::Set | TermKind::Map)
    }

    /// Visits this term and then all inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        visit(self);
        for part in &self.parts {
            part.visit(visit);
        }
    }

    /// The variables that it uses, once for each use.
    pub fn variables(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.visit(&mut |term| names.extend((term.kind == TermKind::Variable).then_some(&*term.text)));
        names
    }

    /// Puts `value` in the place of each use of the variable `name`.
    pub fn substitute(&mut self, name: &str, value: &Term) {
        if self.kind == TermKind::Variable && self.text == name {
            *self = value.clone();
        } else {
            self.parts.iter_mut().for_each(|part| part.substitute(name, value));
        }
    }

    /// About as many characters as a reader has to take in.
    pub fn size(&self) -> usize {
        let own = match self.kind {
            TermKind::Argument | TermKind::Call | TermKind::New | TermKind::Pair => 0,
            TermKind::Import | TermKind::Variable => 4,
            _ => self.text.len(),
        };
        own + 2 + self.parts.iter().map(Term::size).sum::<usize>()
    }

    /// Whether it has the parts that its kind needs. Tests can write to the recorder's files.
    fn is_well_formed(&self) -> bool {
        let count = self.parts.len();
        let fits = match self.kind {
            TermKind::Member | TermKind::Argument | TermKind::Keyword => count == 1,
            TermKind::Pair => count == 2,
            TermKind::Map => self.parts.iter().all(|part| part.kind == TermKind::Pair),
            TermKind::Call | TermKind::New => count > 0,
            TermKind::Code => count == self.text.matches(HOLE).count(),
            _ => true,
        };
        fits && self.parts.iter().all(Term::is_well_formed)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct ProgramLine {
    /// The variable that it sets, if any. `stack#7` can be given any name like `stack`, which tells its class.
    /// A name with no `#` has to stay, since source from a test uses it.
    pub name: String,
    pub term: Term,
    /// Whether the term is no expression, but an assignment or a definition.
    pub is_statement: bool,
}

impl ProgramLine {
    pub fn new(name: impl Into<String>, term: Term) -> Self {
        Self { name: name.into(), term, is_statement: false }
    }

    pub fn variable(&self) -> Term {
        Term::leaf(TermKind::Variable, &self.name)
    }
}

/// Its result is that of its last line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct CallProgram {
    pub lines: Vec<ProgramLine>,
    /// Whether the project itself made the call, on behalf of one that could not be recorded.
    pub is_inner: bool,
}

impl CallProgram {
    pub fn size(&self) -> usize {
        self.lines.iter().map(|line| line.term.size()).sum()
    }

    /// The label of the last function that it calls.
    pub fn label(&self) -> &str {
        let mut label = None;
        for line in self.lines.iter().rev() {
            line.term.visit(&mut |term| label = label.or(term.is_call().then_some(&*term.text)));
        }
        label.unwrap_or_default()
    }

    /// Whether it has a line, its terms are whole, and each variable is set before it is used.
    pub fn is_well_formed(&self) -> bool {
        let is_sound = |(at, line): (usize, &ProgramLine)| {
            let is_set = |name: &&str| self.lines[..at].iter().any(|earlier| earlier.name == *name);
            line.term.is_well_formed() && line.term.variables().iter().all(is_set)
        };
        !self.lines.is_empty() && self.lines.iter().enumerate().all(is_sound)
    }

    /// Numbers the variables from 0, so that programs that do the same are equal.
    pub fn renumber(&mut self) {
        let names: Vec<_> = self.lines.iter().map(|line| line.name.clone()).collect();
        let renamed = |name: &str| {
            let at = names.iter().position(|other| other == name)?;
            Some(format!("{}#{at}", name.split_once('#')?.0))
        };
        fn rename(term: &mut Term, renamed: &impl Fn(&str) -> Option<String>) {
            if term.kind == TermKind::Variable
                && let Some(name) = renamed(&term.text)
            {
                term.text = name;
            }
            term.parts.iter_mut().for_each(|part| rename(part, renamed));
        }
        for line in &mut self.lines {
            if let Some(name) = renamed(&line.name) {
                line.name = name;
            }
            rename(&mut line.term, &renamed);
        }
    }
}

/// What a variable such as `lru_cache#3` and a label such as `LRUCache.get` have in common.
pub fn class_key(name: &str) -> String {
    name.split(['#', '.']).next().unwrap_or_default().replace('_', "").to_lowercase()
}

/// Splits text into words, numbers and single other characters.
pub fn tokens(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let continues = |c: char| {
            (first.is_alphabetic() && c.is_alphabetic()) || (first.is_ascii_digit() && c.is_ascii_digit())
        };
        let end = rest.find(|c| !continues(c)).unwrap_or(rest.len()).max(first.len_utf8());
        found.push(&rest[..end]);
        rest = &rest[end..];
    }
    found
}
