//! Makes a new program from a known one, by a few small edits that make sense for any project.

use fastrand::Rng;

use super::hints::InputHints;
use super::language::ScriptLanguage;
use super::program::{CallProgram, HOLE, ProgramLine, Term, TermKind, class_key};
use super::recording::RecordedParameter;
use super::source::is_name;
use super::stock::{RECEIVER, Stock, TermPlace, ValueRole, places};
use super::vary_text::TextVarier;

const ODD_INTEGERS: [i64; 14] = [0, 0, 1, -1, 2, 3, 7, 10, 12, 31, 60, 100, 256, 1000];
const MOST_LINES: usize = 40;

pub struct Varier<'a> {
    language: ScriptLanguage,
    stock: &'a Stock<'a>,
    hints: &'a InputHints,
    texts: TextVarier<'a>,
    pub rng: Rng,
}

impl<'a> Varier<'a> {
    pub fn new(language: ScriptLanguage, stock: &'a Stock<'a>, hints: &'a InputHints) -> Self {
        // The seed is fixed, so that a second review of the same change shows much the same.
        Self { language, stock, hints, texts: TextVarier::new(hints, &stock.texts), rng: Rng::with_seed(1) }
    }

    pub fn vary(&mut self, program: &CallProgram) -> Option<CallProgram> {
        let mut varied = program.clone();
        for _ in 0..[1, 1, 1, 2, 2, 3][self.rng.usize(..6)] {
            let has_objects = varied.lines.iter().any(|line| line.name.contains('#'));
            let is_of_lines = self.rng.u8(..100) < if has_objects { 30 } else { 4 };
            _ = if is_of_lines { self.vary_lines(&mut varied) } else { self.vary_a_term(&mut varied) };
        }
        varied.renumber();
        (varied.lines.len() <= MOST_LINES && varied.is_well_formed()).then_some(varied)
    }

    fn vary_a_term(&mut self, program: &mut CallProgram) -> Option<()> {
        let places = places(program);
        let weight = |place: &TermPlace<'_>| {
            let weight = match place.term.kind {
                TermKind::Text | TermKind::Bytes => 4 + place.term.text.len().min(32) / 2,
                TermKind::Integer | TermKind::Float | TermKind::Field | TermKind::Call | TermKind::New => 4,
                TermKind::List | TermKind::Tuple | TermKind::Set | TermKind::Map => 4,
                TermKind::Flag | TermKind::Nothing => 2,
                _ if place.name.is_some() => 2,
                _ => 0,
            };
            if place.line + 1 == program.lines.len() { 2 * weight } else { weight }
        };
        let place = weighted(&places, weight, &mut self.rng)?;
        let varied = self.vary_term(place)?;
        let (line, path) = (place.line, place.path.clone());
        *term_at(program, line, &path) = varied;
        Some(())
    }

    /// A value that a test has used in the same place, or under the same name.
    fn recorded(&mut self, role: ValueRole, name: Option<&str>) -> Option<Term> {
        let by_name =
            name.map(ValueRole::named).filter(|_| self.stock.values(role).len() < 2 || self.rng.bool());
        self.rng.choice(self.stock.values(by_name.unwrap_or(role))).map(|term| (*term).clone())
    }

    fn vary_term(&mut self, place: &TermPlace<'_>) -> Option<Term> {
        let other = self.recorded(place.role, place.name).filter(|other| other != place.term);
        match self.rng.u8(..40) {
            0..6 if other.is_some() => other,
            6 if place.role != ValueRole::default() => self.rng.choice(&self.hints.nothings).cloned(),
            _ => self.vary_value(place.term, place.role, other),
        }
    }

    /// `other` has been used in the same way.
    fn vary_value(&mut self, term: &Term, role: ValueRole, other: Option<Term>) -> Option<Term> {
        let text = match term.kind {
            TermKind::Text | TermKind::Bytes => {
                let other = other.filter(Term::is_text);
                self.texts.vary(&term.text, other.as_ref().map(|other| &*other.text), &mut self.rng)
            }
            TermKind::Flag if term.text.eq_ignore_ascii_case("true") => {
                self.language.pick("False", "false").into()
            }
            TermKind::Flag => self.language.pick("True", "true").into(),
            TermKind::Integer => self.vary_integer(term.text.parse().unwrap_or(0)).to_string(),
            TermKind::Float => format!("{:?}", self.vary_float(term.text.parse().unwrap_or(0.0))),
            TermKind::Field => self.name()?,
            TermKind::Call | TermKind::New => return self.vary_arguments(term),
            _ if term.is_collection() => return self.vary_collection(term, role, other),
            _ => return other,
        };
        Some(Term::leaf(term.kind, text))
    }

    fn vary_integer(&mut self, number: i64) -> i64 {
        let step = self.rng.i64(-1..=1);
        match self.rng.u8(..10) {
            0 => number.saturating_add(1),
            1 => number.saturating_sub(1),
            2 => number.saturating_neg(),
            3 => number.saturating_mul(self.rng.i64(2..=10)),
            4 => number / 2,
            5 => number.saturating_add(self.rng.i64(-20..=20)),
            6 | 7 => ODD_INTEGERS[self.rng.usize(..ODD_INTEGERS.len())],
            _ => self.rng.choice(&self.hints.numbers).unwrap_or(&0) + step,
        }
    }

    fn vary_float(&mut self, number: f64) -> f64 {
        let whole = self.vary_integer(number as i64) as f64;
        let varied =
            [whole, whole + 0.5, -number, number / 10.0, number * 10.0, number + 0.001][self.rng.usize(..6)];
        if varied.is_finite() { varied } else { whole }
    }

    /// A name that the changed code, or the class of some object, uses for something else.
    fn name(&mut self) -> Option<String> {
        let name = match self.rng.u8(..3) {
            0 => self.texts.word(&mut self.rng),
            1 => self.rng.choice(self.stock.signatures.keys()).and_then(|label| label.rsplit('.').next()),
            _ => self.rng.choice(&self.hints.names).map(String::as_str),
        };
        name.filter(|name| is_name(name) && !name.starts_with('_')).map(str::to_owned)
    }

    fn vary_collection(&mut self, term: &Term, role: ValueRole, other: Option<Term>) -> Option<Term> {
        let mut varied = term.clone();
        let items = &mut varied.parts;
        let at = self.rng.usize(..=items.len());
        let own = self.rng.choice(&term.parts).cloned();
        // A tuple is mostly a record, whose length and order mean something.
        if term.kind == TermKind::Tuple && items.windows(2).any(|pair| pair[0].kind != pair[1].kind) {
            return other;
        }
        match self.rng.u8(..12) {
            0 | 1 if at < items.len() => _ = items.remove(at),
            2 => items.clear(),
            3 => self.rng.shuffle(items),
            4 => items.extend(other.filter(|other| other.kind == term.kind)?.parts),
            5 if term.kind != TermKind::Map => items.extend(term.parts.clone()),
            6 if term.kind == TermKind::Map => {
                let [key, value] = &own?.parts[..] else { return None };
                let key = if key.kind == TermKind::Text {
                    Term::leaf(key.kind, self.name()?)
                } else {
                    return None;
                };
                items.push(Term::new(TermKind::Pair, "", vec![key, value.clone()]));
            }
            6 => items.insert(at, own?),
            7 if term.kind != TermKind::Map => items.insert(at, self.vary_value(&own?, role.items(), None)?),
            _ => {
                let is_fit = |item: &Term| (item.kind == TermKind::Pair) == (term.kind == TermKind::Map);
                items.insert(at, self.recorded(role.items(), None).filter(is_fit)?);
            }
        }
        if term.kind == TermKind::Map {
            let mut keys = std::collections::BTreeSet::new();
            items.retain(|pair| keys.insert(pair.parts.first().cloned()));
        }
        Some(varied)
    }

    /// Leaves out an argument that is optional, or adds one.
    fn vary_arguments(&mut self, call: &Term) -> Option<Term> {
        let mut varied = call.clone();
        let given = call.parts.len() - 1;
        let keywords: Vec<_> = (1..=given).filter(|at| call.parts[*at].kind == TermKind::Keyword).collect();
        let added = match self.rng.u8(..5) {
            0 => {
                let last = self.stock.can_do_with_less(call).then_some(given);
                varied.parts.remove(self.rng.choice(keywords).or(last)?);
                return Some(varied);
            }
            1 | 2 if self.stock.signatures.contains_key(&*call.text) => {
                let parameter = self.rng.choice(self.stock.signatures[&*call.text])?;
                Term::new(TermKind::Keyword, &parameter.name, vec![self.value_for(parameter)?])
            }
            _ => self.recorded(ValueRole::arguments(&call.text), None)?,
        };
        let has = |name: &str| call.parts[1..].iter().filter(|part| part.text == name).count();
        // In JavaScript the text is the position. In Python, only `*args` has a name twice.
        let is_next = self.language.pick(has(&added.text) > 1, added.text == given.to_string());
        match added.kind {
            TermKind::Keyword if has(&added.text) == 0 => varied.parts.push(added),
            TermKind::Argument if is_next => varied.parts.insert(1 + given - keywords.len(), added),
            _ => return None,
        }
        Some(varied)
    }

    fn value_for(&mut self, parameter: &RecordedParameter) -> Option<Term> {
        let role = ValueRole::named(&parameter.name);
        let recorded = self.recorded(role, None);
        match &parameter.default {
            Some(default) if recorded.is_none() || self.rng.bool() => {
                self.vary_value(default, role, recorded)
            }
            _ => recorded,
        }
    }

    /// Changes what is done with the program's objects, or what is looked at in the end.
    fn vary_lines(&mut self, program: &mut CallProgram) -> Option<()> {
        let lines = &program.lines;
        let is_object = |at: &usize| lines[*at].name.contains('#') && lines[*at].term.is_call();
        let objects: Vec<_> = (0..lines.len()).filter(is_object).collect();
        let object = if self.rng.bool() { objects.last().copied() } else { self.rng.choice(objects) };
        // A number that no variable has.
        let number = MOST_LINES + lines.len();
        match (self.rng.u8(..14), object) {
            (0, _) => program.lines.push(ProgramLine { name: String::new(), ..lines.last()?.clone() }),
            (1, _) | (_, None) => return self.look_at_an_argument(program, number),
            (2, _) => _ = program.lines.remove(self.rng.usize(..lines.len())),
            (3, Some(object)) => program.lines.push(ProgramLine::new("", lines[object].variable())),
            (4 | 5, Some(object)) => program.lines.push(self.copy_of(&lines[object], number)?),
            (6, Some(object)) => return self.make_with_a_subclass(program, object),
            (_, Some(object)) => {
                let mut line = self.method_call(&lines[object])?;
                line.name =
                    line.name.split_once('#').map_or(String::new(), |(class, _)| format!("{class}#{number}"));
                let at = if self.rng.bool() { lines.len() } else { self.rng.usize(object + 1..=lines.len()) };
                program.lines.insert(at, line);
            }
        }
        (!program.lines.is_empty()).then_some(())
    }

    /// Shows whether the last call changes a collection that it is given.
    fn look_at_an_argument(&mut self, program: &mut CallProgram, number: usize) -> Option<()> {
        let last = program.lines.len().checked_sub(1)?;
        let is_given = |place: &TermPlace<'_>| {
            place.line == last
                && place.path.len() == 2
                && matches!(place.term.kind, TermKind::List | TermKind::Map)
        };
        let given: Vec<_> = places(program).into_iter().filter(is_given).map(|place| place.path).collect();
        let path = self.rng.choice(given)?;
        let variable = Term::leaf(TermKind::Variable, format!("given#{number}"));
        let value = std::mem::replace(term_at(program, last, &path), variable.clone());
        program.lines.insert(last, ProgramLine::new(&variable.text, value));
        program.lines.push(ProgramLine::new("", variable));
        Some(())
    }

    /// A call that a test has made on an object of the same class, or else of any method that the class has.
    fn method_call(&mut self, object: &ProgramLine) -> Option<ProgramLine> {
        let class = class_key(&object.name);
        let is_own = |(label, _): &(&&str, _)| label.contains('.') && class_key(label) == class;
        let described: Vec<_> = self.stock.signatures.iter().filter(is_own).collect();
        if let Some(recorded) =
            self.stock.methods.get(&class).filter(|_| described.is_empty() || self.rng.bool())
        {
            let lines = self.rng.choice(recorded.values())?;
            let mut line = self.rng.choice(lines)?.clone();
            line.term.substitute(RECEIVER, &object.variable());
            return Some(line);
        }
        let (label, parameters) = self.rng.choice(described)?;
        let mut parts = vec![Term::new(TermKind::Member, label.rsplit('.').next()?, vec![object.variable()])];
        for parameter in parameters.iter().filter(|parameter| parameter.default.is_none()) {
            parts.push(Term::new(TermKind::Argument, &parameter.name, vec![self.value_for(parameter)?]));
        }
        Some(ProgramLine::new("", Term::new(TermKind::Call, *label, parts)))
    }

    /// Python can copy or pickle any object, whether or not its tests do.
    fn copy_of(&mut self, object: &ProgramLine, number: usize) -> Option<ProgramLine> {
        let call =
            |import, value| Term::new(TermKind::Call, "", vec![Term::leaf(TermKind::Import, import), value]);
        let copy = match self.language.pick(Some(self.rng.u8(..4)), None)? {
            0 | 1 => call("copy copy", object.variable()),
            2 => call("copy deepcopy", object.variable()),
            _ => call("pickle loads", call("pickle dumps", object.variable())),
        };
        Some(ProgramLine::new(format!("{}#{number}", object.name.split('#').next()?), copy))
    }

    /// Has the object made by a subclass, which may supply the arguments itself.
    fn make_with_a_subclass(&mut self, program: &mut CallProgram, object: usize) -> Option<()> {
        const SUBCLASS: &str = "Subclass";
        let ProgramLine { name, term, .. } = &program.lines[object];
        let is_constructor =
            self.language.pick(class_key(&term.text) == class_key(name), term.kind == TermKind::New);
        if !is_constructor
            || term.text.contains('.')
            || program.lines.iter().any(|line| line.name == SUBCLASS)
        {
            return None;
        }
        let mut made = term.clone();
        let parent = std::mem::replace(&mut made.parts[0], Term::leaf(TermKind::Variable, SUBCLASS));
        let (code, parts) = if self.rng.bool() {
            (self.language.pick("class Subclass(@):\n    pass", "class Subclass extends @ {}"), vec![parent])
        } else {
            let mut inherited = Term { kind: TermKind::Call, ..term.clone() };
            inherited.parts[0] = Term::leaf(TermKind::Atom, self.language.pick("super().__init__", "super"));
            made.parts.truncate(1);
            let python = "class Subclass(@):\n    def __init__(self):\n        @";
            (
                self.language.pick(python, "class Subclass extends @ { constructor() { @; } }"),
                vec![parent, inherited],
            )
        };
        let term = Term::new(TermKind::Code, code.replace('@', HOLE), parts);
        program.lines[object].term = made;
        program.lines.insert(object, ProgramLine { name: SUBCLASS.into(), term, is_statement: true });
        Some(())
    }
}

fn term_at<'p>(program: &'p mut CallProgram, line: usize, path: &[usize]) -> &'p mut Term {
    path.iter().fold(&mut program.lines[line].term, |term, at| &mut term.parts[*at])
}

/// One of `items`, each as likely as its weight.
pub fn weighted<'i, T>(items: &'i [T], weight: impl Fn(&T) -> usize, rng: &mut Rng) -> Option<&'i T> {
    let total: usize = items.iter().map(&weight).sum();
    let mut left = rng.usize(..total.max(1));
    items.iter().find(|item| left.checked_sub(weight(item)).map(|rest| left = rest).is_none())
}
