//! Makes a program smaller in a few rounds, each of which tries many cuts at once, since a round costs a process.

use std::collections::BTreeSet;
use std::ops::Range;

use super::divergence::Divergence;
use super::program::{CallProgram, Term, TermKind, tokens};
use super::stock::Stock;

const TRIES_PER_ROUND: usize = 100;

/// The numbers of the pieces that are left out of a program.
pub type Cut = BTreeSet<usize>;

pub struct Shrinker<'a> {
    stock: &'a Stock<'a>,
    pub original: Divergence,
    pub best: Divergence,
    cut: Cut,
    /// For each piece that can go, the pieces that go with it. They are numbered in the order of the source.
    pieces: Vec<Range<usize>>,
    /// The cuts that worked in the last round, each by itself.
    promising: Vec<Cut>,
    tried: BTreeSet<Cut>,
}

impl<'a> Shrinker<'a> {
    pub fn new(found: Divergence, stock: &'a Stock<'a>) -> Self {
        let pieces = Cutter::apply(&found.program, &Cut::new(), stock).1;
        let (original, best) = (found.clone(), found);
        Self { stock, original, best, cut: Cut::new(), pieces, promising: Vec::new(), tried: BTreeSet::new() }
    }

    /// The programs for the next round, the likeliest to be of use first.
    pub fn tries(&mut self) -> Vec<(Cut, CallProgram)> {
        let mut cuts = Vec::new();
        let mut together = self.cut.clone();
        self.promising.sort_by_key(|cut| std::cmp::Reverse(cut.len()));
        for cut in std::mem::take(&mut self.promising) {
            if !cut.is_subset(&together) {
                cuts.push(&self.cut | &cut);
                together.extend(cut);
                cuts.insert(0, together.clone());
            }
        }
        cuts.truncate(TRIES_PER_ROUND / 3);
        let left: Vec<_> = (0..self.pieces.len()).filter(|piece| !self.cut.contains(piece)).collect();
        let mut wholes: Vec<_> = left.iter().filter(|piece| self.pieces[**piece].len() > 1).collect();
        wholes.sort_by_key(|piece| std::cmp::Reverse(self.pieces[**piece].len()));
        let wholes = wholes.into_iter().take(TRIES_PER_ROUND / 3).map(std::slice::from_ref);
        let singles: Vec<_> = left.iter().copied().filter(|piece| self.pieces[*piece].len() == 1).collect();
        let widths = std::iter::successors(Some(singles.len().div_ceil(2)), |width| Some(width / 2));
        let runs = widths.take_while(|width| *width > 0).flat_map(|width| singles.chunks(width));
        // Brackets and separators can go only with their neighbours.
        let neighbours = (2..=4).flat_map(|width| singles.windows(width));
        let with =
            |run: &[usize]| &self.cut | &run.iter().flat_map(|piece| self.pieces[*piece].clone()).collect();
        let mut tries = Vec::new();
        for cut in cuts.into_iter().chain(wholes.chain(runs).chain(neighbours).map(with)) {
            if tries.len() == TRIES_PER_ROUND {
                break;
            }
            if self.tried.insert(cut.clone()) {
                let program = Cutter::apply(&self.original.program, &cut, self.stock).0;
                if program.is_well_formed() && program.size() < self.best.program.size() {
                    tries.push((cut, program));
                }
            }
        }
        tries
    }

    /// Takes in a try that still shows the difference.
    pub fn succeed(&mut self, cut: Cut, smaller: Divergence) {
        if smaller.program.size() < self.best.program.size() {
            self.best = smaller;
            self.cut.clone_from(&cut);
        }
        self.promising.push(cut);
    }
}

/// Copies a program without some of its pieces: lines, optional arguments, items, and the tokens of strings.
struct Cutter<'a> {
    cut: &'a Cut,
    stock: &'a Stock<'a>,
    pieces: Vec<Range<usize>>,
}

impl Cutter<'_> {
    fn apply(program: &CallProgram, cut: &Cut, stock: &Stock<'_>) -> (CallProgram, Vec<Range<usize>>) {
        let mut cutter = Cutter { cut, stock, pieces: Vec::new() };
        let mut smaller = CallProgram { lines: Vec::new(), is_inner: program.is_inner };
        let mut gone = Vec::new();
        for line in &program.lines {
            match cutter.piece(|cutter| cutter.term(&line.term)) {
                Some(term) if term.variables().iter().all(|name| !gone.contains(name)) => {
                    smaller.lines.push(super::program::ProgramLine { term, ..line.clone() });
                }
                _ => gone.push(&*line.name),
            }
        }
        smaller.renumber();
        (smaller, cutter.pieces)
    }

    /// Numbers a piece and all inside it, and gives its copy unless it is cut.
    fn piece<T>(&mut self, copy: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let number = self.pieces.len();
        self.pieces.push(number..number);
        let copied = copy(self);
        self.pieces[number].end = self.pieces.len();
        (!self.cut.contains(&number)).then_some(copied)
    }

    fn term(&mut self, term: &Term) -> Term {
        if term.is_text() {
            let kept = tokens(&term.text).into_iter().filter_map(|token| self.piece(|_| token));
            let text: String = kept.collect();
            // An empty string is a case of its own to most code, and would show another cause.
            return if text.is_empty() { term.clone() } else { Term::leaf(term.kind, text) };
        }
        let mut parts = Vec::new();
        for (at, part) in term.parts.iter().enumerate() {
            let is_spare = term.is_call() && at + 1 == term.parts.len() && self.stock.can_do_with_less(term);
            if (term.is_collection() && term.kind != TermKind::Tuple)
                || part.kind == TermKind::Keyword
                || is_spare
            {
                parts.extend(self.piece(|cutter| cutter.term(part)));
            } else {
                parts.push(self.term(part));
            }
        }
        Term::new(term.kind, &term.text, parts)
    }
}
