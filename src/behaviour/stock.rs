//! The values that tests have used, by where they used them. Variations draw on these, so most inputs keep the
//! types that the code expects.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::program::{CallProgram, ProgramLine, Term, TermKind, class_key};
use super::recording::{RecordedParameter, Recording};

const VALUES_PER_ROLE: usize = 300;
/// Stands for the object in [`Stock::methods`].
pub const RECEIVER: &str = "#";

/// What a value is for, such as "an item of the `sizes` of `pack`".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueRole(u64);

impl ValueRole {
    fn with(self, detail: impl Hash) -> Self {
        Self(hash_of((self, detail)))
    }

    /// The role of what the collection in this role holds.
    pub fn items(self) -> Self {
        self.with(())
    }

    /// The role of the arguments of a function, each whole with its name.
    pub fn arguments(label: &str) -> Self {
        Self::default().with(label)
    }

    /// The role of any parameter or key with this name, whatever it belongs to.
    pub fn named(name: &str) -> Self {
        Self::default().with((name, ()))
    }
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Where a term is in a program.
pub struct TermPlace<'a> {
    pub line: usize,
    /// The index of the part to go into, at each level.
    pub path: Vec<usize>,
    pub term: &'a Term,
    pub role: ValueRole,
    /// The parameter or key that it is the value of.
    pub name: Option<&'a str>,
}

pub fn places(program: &CallProgram) -> Vec<TermPlace<'_>> {
    let mut found = Vec::new();
    for (line, ProgramLine { term, .. }) in program.lines.iter().enumerate() {
        found.push(TermPlace { line, path: Vec::new(), term, role: ValueRole::default(), name: None });
    }
    let mut next = 0;
    while let Some(&TermPlace { line, term, role, .. }) = found.get(next) {
        for (at, part) in term.parts.iter().enumerate() {
            let (role, name) = match term.kind {
                TermKind::Call | TermKind::New if at > 0 => (ValueRole::arguments(&term.text), None),
                TermKind::Argument | TermKind::Keyword => (role.with(&term.text), Some(&*term.text)),
                TermKind::Pair if at == 1 => (role.with(&term.parts[0].text), Some(&*term.parts[0].text)),
                TermKind::Code => (ValueRole::default().with((&term.text, at)), None),
                TermKind::Tuple => (role.items().with(part.kind), None),
                _ if term.is_collection() || term.kind == TermKind::Pair => (role.items(), None),
                _ => (ValueRole::default(), None),
            };
            let name = name.filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()));
            found.push(TermPlace {
                line,
                path: [&found[next].path[..], &[at]].concat(),
                term: part,
                role,
                name,
            });
        }
        next += 1;
    }
    found
}

#[derive(Default)]
pub struct Stock<'a> {
    /// Only terms that use no variable, since those can go into any program.
    values: BTreeMap<ValueRole, Vec<&'a Term>>,
    kinds: BTreeMap<ValueRole, BTreeSet<TermKind>>,
    /// The fewest arguments that each function has been given.
    fewest_arguments: BTreeMap<&'a str, usize>,
    /// By class and then by label, lines that use an object of that class, which is the variable [`RECEIVER`].
    pub methods: BTreeMap<String, BTreeMap<String, Vec<ProgramLine>>>,
    pub signatures: BTreeMap<&'a str, &'a [RecordedParameter]>,
    pub texts: Vec<&'a str>,
}

impl<'a> Stock<'a> {
    /// `programs` are the recorded ones, the most useful first.
    pub fn new(recording: &'a Recording, programs: &[&'a CallProgram]) -> Self {
        let signatures = recording.signatures.iter().map(|(label, parameters)| (&**label, &parameters[..]));
        let mut stock = Self { signatures: signatures.collect(), ..Self::default() };
        let mut seen = std::collections::HashSet::new();
        for program in programs {
            for TermPlace { term, role, name, .. } in places(program) {
                if term.is_call() {
                    let fewest = stock.fewest_arguments.entry(&term.text).or_insert(usize::MAX);
                    *fewest = (*fewest).min(term.parts.len() - 1);
                }
                if role == ValueRole::default() || !seen.insert((role, term)) {
                    continue;
                }
                stock.kinds.entry(role).or_default().insert(term.kind);
                stock.texts.extend((term.kind == TermKind::Text).then_some(&*term.text));
                for role in [role].into_iter().chain(name.map(ValueRole::named)) {
                    let values = stock.values.entry(role).or_default();
                    if values.len() < VALUES_PER_ROLE && term.variables().is_empty() {
                        values.push(term);
                    }
                }
            }
            stock.note_method(program);
        }
        stock
    }

    fn note_method(&mut self, program: &CallProgram) {
        let Some(mut line) = program.lines.last().cloned() else { return };
        let [object] = line.term.variables()[..] else { return };
        let object = object.to_owned();
        line.term.substitute(&object, &Term::leaf(TermKind::Variable, RECEIVER));
        let lines =
            self.methods.entry(class_key(&object)).or_default().entry(line.term.text.clone()).or_default();
        if lines.len() < VALUES_PER_ROLE && !lines.contains(&line) {
            lines.push(line);
        }
    }

    pub fn values(&self, role: ValueRole) -> &[&'a Term] {
        self.values.get(&role).map_or(&[], Vec::as_slice)
    }

    /// Whether a test has made this call with fewer arguments.
    pub fn can_do_with_less(&self, call: &Term) -> bool {
        self.fewest_arguments.get(&*call.text).is_some_and(|fewest| *fewest < call.parts.len() - 1)
    }

    /// Whether some value in the program is of a type that no test has put in its place.
    pub fn is_strained(&self, program: &CallProgram) -> bool {
        places(program).iter().any(|place| {
            let is_value =
                !matches!(place.term.kind, TermKind::Argument | TermKind::Keyword | TermKind::Variable);
            is_value && self.kinds.get(&place.role).is_some_and(|kinds| !kinds.contains(&place.term.kind))
        })
    }
}
