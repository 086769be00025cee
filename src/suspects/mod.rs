//! Finds the fault: ranks the definitions of the repo by how strongly the failure points at each.

mod complaint;
mod excerpt;
mod failure;
mod index;
mod missing;
mod reach;
mod readable;
#[cfg(test)]
mod tests;
mod words;

pub use excerpt::Excerpt;
pub use index::is_aside;
pub use missing::Missing;
pub use readable::{Unreadable, readable};

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use failure::FailureReport;
use index::{Index, is_generated, prior};
use reach::{NameUse, reach};
use words::{identifiers, words};

use crate::record::{Files, Mark, Patch, Status, Suspect, Trial};
use crate::syntax::Language;
use crate::syntax::outline::{DefinitionKind, Mention};
use crate::tamper::Guard;
use crate::text::{decode, module_name};
use crate::trial::CalledFunctions;

/// How many suspects are kept.
const SUSPECTS: usize = 30;
/// A suspect with less than this share of the weight of the first is not worth showing.
const FAINTEST: f64 = 0.01;
/// The weight of a definition that the failure does not reach, so that words alone can still raise it.
const UNREACHED: f64 = 0.01;
/// The same where there are only words, which reach little.
const UNREACHED_BY_WORDS: f64 = 0.1;
/// This multiplies the weight of a word of prose that happens to be the name of a definition.
const PROSE: f64 = 0.3;
/// These two are added to a function's weight, which is 0.7 for a failing test itself.
const CALLED_ONLY_BY_FAILING: f64 = 0.3;
const CALLED: f64 = 0.05;
/// These two multiply the weight of a function that no failing test calls, and of one in a file changed lately.
const NOT_CALLED: f64 = 0.1;
const RECENT: f64 = 1.5;

#[derive(Clone, Debug, Default)]
pub struct Suspects {
    /// The source of the failing tests; a whole file where a test is a script.
    pub tests: Vec<Excerpt>,
    /// The suspects, with the likeliest first.
    pub ranked: Vec<Excerpt>,
    /// How likely each of `ranked` is beside the first, which has 1.
    pub weights: Vec<f64>,
}

/// What points at the fault, beside the baseline's output.
#[derive(Default)]
pub struct Signs {
    pub test_command: String,
    /// The user's complaint, and places in the code.
    pub words: String,
    pub recent_paths: HashSet<String>,
    pub calls: CalledFunctions,
}

impl Suspects {
    /// Where `change` leaves its mark, as words for [`Self::find`].
    pub fn places(change: &Patch) -> String {
        let mut places = String::new();
        for (path, change) in &change.files {
            for run in crate::patch::runs(change) {
                // A long run of new lines may hold several functions.
                let marks =
                    (run.line..run.line + run.new.lines().count().max(1)).rev().step_by(5).take(SUSPECTS);
                places.extend(marks.map(|line| format!("{path}:{line}\n")));
            }
        }
        places
    }

    /// The suspects without those so faint beside the first that they would only cost tokens.
    pub fn likely(&self) -> &[Excerpt] {
        let best = self.weights.first().copied().unwrap_or_default();
        &self.ranked[..self.weights.iter().take_while(|weight| **weight >= best * FAINTEST).count()]
    }

    /// The same suspects with the pinned ones first, and without those that the user has dropped.
    pub fn marked(&self, marks: &BTreeMap<Suspect, Mark>) -> Self {
        let mark = |excerpt: &Excerpt| marks.get(&excerpt.suspect()).copied();
        let all = || self.ranked.iter().cloned().zip(self.weights.iter().copied());
        let pinned = all().filter(|(each, _)| mark(each) == Some(Mark::Pinned)).map(|(each, _)| (each, 1.0));
        let (ranked, weights) = pinned.chain(all().filter(|(each, _)| mark(each).is_none())).unzip();
        Self { tests: self.tests.clone(), ranked, weights }
    }

    pub fn find(files: &dyn Files, guard: &Guard, baseline: &Trial, signs: &Signs) -> Self {
        let with_command = format!("{}\n{}", signs.test_command, signs.words);
        let mut index = Index::new(files, guard);
        let mut failure = FailureReport::read(&mut index, baseline, &with_command);
        let tests = failure.tests.iter().map(|unit| index.excerpt(*unit)).collect();
        let is_words_alone = baseline.status == Status::Passed && failure.frames.is_empty();
        if is_words_alone {
            // Tests that pass show a seat how tests are written here, and say nothing of where the fault is.
            failure = FailureReport::default();
        }
        let nearness = nearness(&index, &failure, &with_command);
        // A command that passes may still tell the part of the repo, but a name in it is not that of the fault.
        let words = if is_words_alone { &signs.words } else { &with_command };
        let names = complaint::names_in(words);
        let (seeds, mut uses) = starting_points(&index, &failure, words);
        if is_words_alone {
            uses.iter_mut().filter(|it| !names.contains(&it.mention.name)).for_each(|it| it.weight *= PROSE);
        }
        let reached = reach(&mut index, &seeds, uses, &nearness);
        index.open_best(index.paths().map(|path| (path, nearness(path))).collect(), |path| {
            !guard.guards(path)
        });

        let (around, floor) = match is_words_alone {
            true => (complaint::around(&index, &names), UNREACHED_BY_WORDS),
            false => (BTreeMap::new(), UNREACHED),
        };

        let by_failing = called(&mut index, &signs.calls.by_failing);
        let by_passing = called(&mut index, &signs.calls.by_passing);
        let traced: Vec<_> =
            by_failing.iter().map(|unit| Language::of(&index.source_of(*unit).path)).collect();
        let mut likeness = likeness(&index, &failure, words);
        let is_told = |path: &str| {
            let name = path.rsplit('/').next().unwrap_or(path);
            failure.account.contains(name) || words.contains(name)
        };
        let may_be_suspect: Vec<_> = index
            .sources
            .iter()
            .map(|file| !(is_aside(&file.path) || is_generated(&file.bytes)) || is_told(&file.path))
            .collect();
        likeness.retain(|unit, _| may_be_suspect[index.units[*unit].source]);
        let score = |(unit, likeness): (usize, f64)| {
            let definition = &index.units[unit].definition;
            let path = &index.source_of(unit).path;
            let named = ([&reached, &around].iter().filter_map(|it| it.get(&unit)).sum::<f64>() + floor)
                * prior(path);
            let is_traced =
                definition.kind == DefinitionKind::Function && traced.contains(&Language::of(path));
            let weight = match (by_failing.contains(&unit), by_passing.contains(&unit)) {
                _ if !is_traced => named,
                (true, false) => named + CALLED_ONLY_BY_FAILING,
                (true, true) => named + CALLED,
                (false, _) => named * NOT_CALLED,
            };
            let weight = if signs.recent_paths.contains(path) { weight * RECENT } else { weight };
            let by_kind = match definition.kind {
                DefinitionKind::Type => 0.2,
                _ => 1.0,
            };
            (unit, weight * likeness * by_kind * substance(&index, unit) * nearness(path).sqrt())
        };
        let mut ranked: Vec<(usize, f64)> = likeness.into_iter().map(score).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.truncate(SUSPECTS);
        let best = ranked.first().map_or(0.0, |(_, score)| *score);
        Self {
            tests,
            ranked: ranked.iter().map(|(unit, _)| index.excerpt(*unit)).collect(),
            weights: ranked.iter().map(|(_, score)| score / best).collect(),
        }
    }
}

/// The units of the functions that a trace names by path and line.
fn called(index: &mut Index, functions: &BTreeSet<(String, usize)>) -> HashSet<usize> {
    let unit = |(path, line): &(String, usize)| {
        index.files.paths().binary_search(path).ok()?;
        let source = index.open(path)?;
        index.unit_at(source, *line)
    };
    functions.iter().filter_map(unit).collect()
}

/// The failing tests and the frames, and the names on the failing lines and in the complaint.
fn starting_points(
    index: &Index,
    failure: &FailureReport,
    complaint: &str,
) -> (Vec<(usize, f64)>, Vec<NameUse>) {
    let mut seeds: Vec<(usize, f64)> = failure.tests.iter().map(|unit| (*unit, 0.7)).collect();
    let mut uses = Vec::new();
    for frame in &failure.frames {
        let source = &index.sources[frame.source];
        let user = index.unit_at(frame.source, frame.line);
        let in_test = source.is_test || user.is_some_and(|unit| index.is_test(unit));
        let weight = if in_test { 0.7 } else { 0.8 + 1.2 / (1.0 + frame.depth as f64) };
        seeds.extend(user.map(|unit| (unit, weight)));
        let on_line = source.mentions(source.line(frame.line)).iter().filter(|_| in_test).cloned();
        uses.extend(on_line.map(|mention| NameUse { mention, weight: 1.0, user }));
    }
    for (text, weight) in [(complaint, 0.7), (&failure.names.join(" "), 0.4), (&failure.account, 0.1)] {
        let names: BTreeSet<&[u8]> = identifiers(text.as_bytes()).map(|(_, name)| name).collect();
        uses.extend(names.into_iter().take(500).map(|name| {
            let name = decode(name).into_owned();
            NameUse { mention: Mention { name, at: 0, qualifier: None, called: true }, weight, user: None }
        }));
    }
    (seeds, uses)
}

/// Scores, from 1 up, how much a file's name and folder have in common with the failing tests' and with the complaint.
fn nearness(index: &Index, failure: &FailureReport, complaint: &str) -> impl Fn(&str) -> f64 + use<> {
    let paths: Vec<&str> = failure.tests.iter().map(|unit| index.source_of(*unit).path.as_str()).collect();
    let mut known = words(format!("{complaint} {}", failure.names.join(" ")).as_bytes());
    known.extend(paths.iter().flat_map(|path| words(path.as_bytes())));
    let folder = |path: &str| path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
    let folders: BTreeSet<String> = paths.iter().map(|path| folder(path)).collect();
    move |path| {
        let share = |text: &str| {
            let words = words(text.as_bytes());
            words.intersection(&known).count() as f64 / words.len().max(1) as f64
        };
        let folder = folder(path);
        1.0 + 3.0 * share(module_name(path)) + if folders.contains(&folder) { 1.0 } else { share(&folder) }
    }
}

/// Scores each unit that can be a suspect, from 1 up, by the rare words that it shares with the failure.
fn likeness(index: &Index, failure: &FailureReport, complaint: &str) -> BTreeMap<usize, f64> {
    let has_members = |unit: usize| {
        let this = &index.units[unit];
        let next = index.units.get(unit + 1);
        next.is_some_and(|next| {
            next.source == this.source && next.definition.start < this.definition.bytes.end
        })
    };
    let is_container =
        |unit: usize| index.units[unit].definition.kind == DefinitionKind::Type && has_members(unit);
    let units = (0..index.units.len()).filter(|unit| !index.is_test(*unit) && !is_container(*unit));
    let units: Vec<(usize, BTreeSet<String>)> = units.map(|unit| (unit, words(index.text(unit)))).collect();
    let mut counts: HashMap<&str, f64> = HashMap::new();
    for word in units.iter().flat_map(|(_, words)| words) {
        *counts.entry(word).or_default() += 1.0;
    }
    let all = units.len() as f64 + 1.0;
    let rarity = |word: &String| (all / counts.get(word.as_str()).unwrap_or(&1.0)).ln() / all.ln();

    let titles = failure.tests.iter().map(|unit| index.units[*unit].definition.name.as_str());
    let titles = words(titles.chain([complaint]).collect::<Vec<_>>().join(" ").as_bytes());
    let mut told = words(failure.account.as_bytes());
    told.extend(failure.tests.iter().flat_map(|unit| words(index.text(*unit))));
    let of_unit = |(unit, body): &(usize, BTreeSet<String>)| {
        let name = words(index.excerpt(*unit).name.as_bytes());
        // A name such as `isnumber` has its words run together.
        let is_in_name = |title: &&String| {
            name.iter().any(|word| word == *title || title.len() > 4 && word.contains(*title))
        };
        let in_name: f64 = titles.iter().filter(is_in_name).map(rarity).sum();
        let in_body = body.intersection(&titles).map(rarity).sum::<f64>() * 2.0
            + body.intersection(&told).map(|word| rarity(word).powi(2)).sum::<f64>();
        (*unit, (1.0 + 3.0 * in_name) * (1.0 + 4.0 * in_body / (body.len() as f64 + 10.0).sqrt()))
    };
    units.iter().map(of_unit).collect()
}

/// Scores a definition up to 1 by its size, since one that only hands on to another has little room for a fault.
fn substance(index: &Index, unit: usize) -> f64 {
    let definition = &index.units[unit].definition;
    let names = index.source_of(unit).mentions(definition.start..definition.bytes.end).len();
    ((names as f64 + 2.0) / 40.0).min(1.0).powf(0.7)
}
