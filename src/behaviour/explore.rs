//! Runs the recorded programs and variations of them on both versions, and keeps what differs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use super::change::ProbedChange;
use super::divergence::{Divergence, EditShape, LikelyCause, Lineage};
use super::hints::Closeness;
use super::outcome::{CallEnding, CallOutcome};
use super::program::CallProgram;
use super::recording::Recording;
use super::replay::Replayer;
use super::stock::hash_of;
use super::vary::{Varier, weighted};
use crate::limits::{HANG_SECONDS, VARIED_CALL_TIME};
use crate::problem::Result;

const MOST_RECORDED: usize = 2500;
/// The sizes of rounds are fixed, so that the machine's speed decides only where the search ends.
const ROUND_SIZES: [usize; 3] = [1000, 2000, 3000];
/// The first round gets this much even if a busy machine has used the time up in starting the runner.
const FIRST_ROUND: Duration = Duration::from_millis(500);
const LONGEST_ROUND: Duration = Duration::from_secs(3);
const MOST_KEPT: usize = 2000;
const PARENTS_PER_PATH: usize = 40;
/// The search may end early once it has tried this many inputs for each recorded call, and finds nothing new.
const TRIES_PER_CALL: usize = 300;
const SLOW_SECONDS: f64 = 0.05;

/// The recorded programs, with every way through the change among the first, and small ones before large.
pub fn most_useful_first<'a>(recording: &'a Recording, change: &ProbedChange) -> Vec<&'a CallProgram> {
    let mut calls: Vec<_> = recording.calls.iter().collect();
    calls.sort_by_cached_key(|call| call.program.size());
    let mut counts = BTreeMap::<_, usize>::new();
    let mut ranked = Vec::new();
    for call in calls {
        let count = counts.entry((call.program.label(), &call.hits)).or_default();
        *count += 1;
        let closeness = change.closeness(&call.hits);
        ranked.push((*count * 64 / weight_of(closeness), Reverse(closeness), &call.program));
    }
    ranked.sort_by_key(|(rank, closeness, _)| (*rank, *closeness));
    ranked.into_iter().map(|(.., program)| program).collect()
}

fn weight_of(closeness: Option<Closeness>) -> usize {
    match closeness {
        Some(Closeness::Changed) => 32,
        Some(Closeness::SameFunction) => 12,
        Some(Closeness::SameFile) => 3,
        None => 1,
    }
}

/// Programs to vary that call the same function and run the same probes.
struct ParentGroup {
    label: u64,
    weight: usize,
    programs: Vec<(CallProgram, Lineage)>,
}

pub struct Explorer<'a> {
    change: &'a ProbedChange,
    parents: BTreeMap<u64, ParentGroup>,
    seen: HashSet<u64>,
    /// The best example of each kind of difference, by its cause, its shape and the function called.
    pub found: BTreeMap<(LikelyCause, EditShape, String), Divergence>,
    pub shown_by_tests: Vec<(LikelyCause, EditShape)>,
    /// For each probe, in how many of the compared inputs it ran.
    pub hit_counts: Vec<usize>,
    pub tried: usize,
    pub hung: usize,
}

impl<'a> Explorer<'a> {
    pub fn new(change: &'a ProbedChange) -> Self {
        Self {
            change,
            parents: BTreeMap::new(),
            seen: HashSet::new(),
            found: BTreeMap::new(),
            shown_by_tests: Vec::new(),
            hit_counts: vec![0; change.probes.len()],
            tried: 0,
            hung: 0,
        }
    }

    pub async fn run_recorded(
        &mut self,
        replayer: &mut Replayer<'_>,
        programs: &[&CallProgram],
        time: Duration,
    ) -> Result<()> {
        let deadline = Instant::now() + time;
        let mut left = &programs[..programs.len().min(MOST_RECORDED)];
        self.seen.extend(left.iter().map(hash_of));
        // A batch ends early if one of its programs ends the process.
        while !left.is_empty() && Instant::now() < deadline {
            let time = deadline.saturating_duration_since(Instant::now());
            let outcomes = replayer.run(left, time, Duration::from_secs(HANG_SECONDS)).await?;
            for (program, outcomes) in left.iter().zip(&outcomes) {
                self.take_in(program, outcomes, Lineage::Recorded);
            }
            left = if outcomes.is_empty() { &[] } else { &left[outcomes.len()..] };
        }
        Ok(())
    }

    /// Goes on until `deadline`, less the time that `batches_after` more batches will need to start.
    pub async fn run_variations(
        &mut self,
        replayer: &mut Replayer<'_>,
        varier: &mut Varier<'_>,
        deadline: Instant,
        batches_after: u32,
    ) -> Result<()> {
        let enough = TRIES_PER_CALL * self.tried;
        for round in 0.. {
            let left = deadline.saturating_duration_since(Instant::now());
            let time = left
                .saturating_sub(replayer.overhead * (1 + batches_after * u32::from(!self.found.is_empty())));
            // However slowly the runner starts, there is one round.
            if round > 0 && time < replayer.overhead / 2 + Duration::from_millis(100) {
                break;
            }
            let least = Duration::from_secs(1).min(left / 2);
            let least = if round == 0 { least.max(FIRST_ROUND) } else { least };
            let time = time.clamp(least, LONGEST_ROUND.max(2 * replayer.overhead));
            let variations = self.variations(varier, ROUND_SIZES[round.min(ROUND_SIZES.len() - 1)]);
            let programs: Vec<_> = variations.iter().map(|(program, _)| program).collect();
            let outcomes = replayer.run(&programs, time, VARIED_CALL_TIME).await?;
            let known = (self.parents.len(), self.found.len());
            for ((program, lineage), outcomes) in variations.iter().zip(&outcomes) {
                self.take_in(program, outcomes, *lineage);
            }
            let is_spent = known == (self.parents.len(), self.found.len()) && self.tried >= enough;
            if outcomes.is_empty() || is_spent {
                break;
            }
        }
        Ok(())
    }

    fn variations(&mut self, varier: &mut Varier<'_>, count: usize) -> Vec<(CallProgram, Lineage)> {
        // A function with many paths gets more of the time than one with few, but not in proportion.
        let mut paths = BTreeMap::<(u64, usize), usize>::new();
        self.parents.values().for_each(|group| *paths.entry((group.label, group.weight)).or_default() += 1);
        let share = |group: &ParentGroup| 100 * group.weight / paths[&(group.label, group.weight)].isqrt();
        let groups: Vec<_> = self.parents.values().map(|group| (share(group), group)).collect();
        let mut variations = Vec::new();
        for _ in 0..count {
            let Some((_, group)) = weighted(&groups, |(share, _)| *share, &mut varier.rng) else { break };
            for _ in 0..4 {
                // Of two, the smaller is quicker to run and to read.
                let pair = [(); 2].map(|()| &group.programs[varier.rng.usize(..group.programs.len())]);
                let (parent, lineage) = if pair[0].0.size() < pair[1].0.size() { pair[0] } else { pair[1] };
                let varied = varier.vary(parent).filter(|program| self.seen.insert(hash_of(program)));
                variations.extend(varied.map(|program| (program, *lineage)));
            }
            if variations.len() >= count {
                break;
            }
        }
        variations
    }

    fn take_in(&mut self, program: &CallProgram, outcomes: &[CallOutcome; 2], lineage: Lineage) {
        let [old, new] = outcomes;
        let hits = [&old.hits[..], &new.hits].concat();
        let found = Divergence::find(program, outcomes, None, lineage, self.change);
        self.hung += usize::from(old.ending == CallEnding::Hung || new.ending == CallEnding::Hung);
        let is_foreign = matches!(&old.ending, CallEnding::Threw(error) if error.is_outside);
        if old.ending.has_result() && new.ending.has_result() {
            self.tried += 1;
            for hit in hits.iter().filter(|_| !is_foreign) {
                self.hit_counts.get_mut(*hit).into_iter().for_each(|count| *count += 1);
            }
            if old.seconds.max(new.seconds) < SLOW_SECONDS || lineage == Lineage::Recorded {
                self.keep_as_parent(program, old, &hits, lineage, found.is_some());
            }
        }
        let Some(found) = found else { return };
        let sign = (found.cause.clone(), found.shape);
        if lineage == Lineage::Recorded && !self.shown_by_tests.contains(&sign) {
            self.shown_by_tests.push(sign.clone());
        }
        let key = (sign.0, sign.1, program.label().to_owned());
        let merit = |it: &Divergence| (it.can_be_asserted(), it.lineage, Reverse(it.program.size()));
        if self.found.get(&key).map_or(self.found.len() < MOST_KEPT, |known| merit(&found) > merit(known)) {
            self.found.insert(key, found);
        }
    }

    /// Every recorded program is varied, and a variation only if it has taken a new way.
    fn keep_as_parent(
        &mut self,
        program: &CallProgram,
        old: &CallOutcome,
        hits: &[usize],
        lineage: Lineage,
        differs: bool,
    ) {
        let (throws, is_misuse) = match &old.ending {
            CallEnding::Threw(error) => (true, error.is_misuse),
            _ => (false, false),
        };
        let label = hash_of(program.label());
        let path = hash_of((label, hits, throws));
        let is_new_way = !hits.is_empty() && !is_misuse && !self.parents.contains_key(&path);
        if lineage != Lineage::Recorded && (!is_new_way || self.parents.len() >= MOST_KEPT) {
            return;
        }
        // The tests' own calls are the more natural, and what the old version refused cannot stop working.
        let weight =
            weight_of(self.change.closeness(hits)) * if lineage == Lineage::Recorded { 6 } else { 3 };
        let weight = if throws { weight / 3 } else { weight };
        let group = self.parents.entry(path).or_insert(ParentGroup { label, weight, programs: Vec::new() });
        if group.programs.len() < PARENTS_PER_PATH {
            let passed_on = match lineage {
                Lineage::Recorded if differs => Lineage::VariedFromDiffering,
                Lineage::Recorded => Lineage::VariedFromAgreeing,
                inherited => inherited,
            };
            group.programs.push((program.clone(), passed_on));
        }
    }
}
