//! The steps of one comparison, from the change to the differences with their tests.

use std::time::{Duration, Instant};

use super::change::ProbedChange;
use super::divergence::Divergence;
use super::edits::writing;
use super::explore::{Explorer, most_useful_first};
use super::language::ScriptLanguage;
use super::program::HOLE;
use super::project::ProjectCode;
use super::ranking::Ranker;
use super::recording::record;
use super::refine::{self, Refiner};
use super::replay::{ProbedVersion, Replayer};
use super::source::ProgramSource;
use super::stock::Stock;
use super::test_file::{HeldTo, TestStyle};
use super::vary::Varier;
use crate::limits::{SHOWN_DIFFERENCES, SHOWN_VALUE_CHARS, SLOW_SUITE};
use crate::patch::patched;
use crate::problem::Result;
use crate::record::{
    ComparisonCounts, Difference, DifferenceExample, DifferenceKind, DifferencePlace, Files, Patch,
};
use crate::runner::paths;
use crate::secrets::Secrets;
use crate::text;
use crate::trial::Trials;

/// The recorder slows the tests down. They get this much more, or a third of the search's time, which the search loses.
const RECORDER_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Compared {
    /// The most suspicious first, each with a test that passes on the old version and fails on the new.
    pub differences: Vec<(Difference, Patch)>,
    pub counts: ComparisonCounts,
}

/// Compares the versions that `old` and `new` make of the snapshot `files`. It takes about `time` and one run of
/// the suite, and nothing if no Python or JavaScript has changed. `label` goes into the names of the tests' files.
pub async fn compare(
    trials: &dyn Trials,
    files: &dyn Files,
    secrets: &Secrets,
    [old, new]: [&Patch; 2],
    time: Duration,
    label: &str,
) -> Result<Compared> {
    let versions = [patched(files, old), patched(files, new)];
    let mut compared = Compared::default();
    for language in ScriptLanguage::ALL {
        let is_source =
            |path: &&str| ScriptLanguage::of(path) == Some(language) && trials.guard().is_under_test(path);
        let between = old.reversed().then(new);
        let changed: Vec<_> = between.files.keys().map(String::as_str).filter(is_source).collect();
        if changed.is_empty() {
            continue;
        }
        let project = ProjectCode::of(&*versions[1], language, trials.guard());
        let others: Vec<_> = project.sources.iter().copied().filter(|path| !changed.contains(path)).collect();
        let mut change = ProbedChange::find([&*versions[0], &*versions[1]], &changed, &others, language);
        for source in versions
            .iter()
            .flat_map(|version| changed.iter().filter_map(|path| paths::text(&**version, path)))
        {
            change.hints.forget_secrets(&source, secrets);
        }
        let is_run =
            |test: &&str| ScriptLanguage::of(&trials.attack_path(label, Some(test))) == Some(language);
        let has_probes = change.patches.iter().any(|patch| !patch.is_empty());
        if !has_probes || !project.tests.first().is_some_and(is_run) {
            compared.counts.unreached.extend(change.functions().into_iter().map(String::from));
            continue;
        }
        let probed = |at: usize, patch: &Patch| ProbedVersion {
            files: &*versions[at],
            patch: patch.then(&change.patches[at]),
        };
        let versions = [probed(0, old), probed(1, new)];
        let comparison =
            LanguageComparison { trials, files, secrets, project, change: &change, versions, label };
        Box::pin(comparison.run(time, &mut compared)).await?;
    }
    compared.differences.truncate(SHOWN_DIFFERENCES);
    Ok(compared)
}

struct LanguageComparison<'a> {
    trials: &'a dyn Trials,
    /// The snapshot.
    files: &'a dyn Files,
    secrets: &'a Secrets,
    project: ProjectCode<'a>,
    change: &'a ProbedChange,
    versions: [ProbedVersion<'a>; 2],
    label: &'a str,
}

impl LanguageComparison<'_> {
    async fn run(&self, time: Duration, compared: &mut Compared) -> Result<()> {
        let Self { trials, project, change, versions, .. } = self;
        let suite = trials.suite();
        // The tests get the time that they need to run, however little there is for the search.
        let suite_time = suite.time.unwrap_or(time).min(time.max(SLOW_SUITE));
        let started = Instant::now();
        let limit = suite_time + (time / 3).max(RECORDER_TIME);
        let recording = record(*trials, project, change, &versions[1].patch, limit).await?;
        let recording = recording.without_secrets(self.secrets);
        let deadline = started + time + started.elapsed().min(suite_time);
        let counts = &mut compared.counts;
        counts.recorded_calls += recording.calls.len();
        counts.unrecordable += recording.unrecordable;
        counts.dropped_calls += recording.dropped;
        if recording.calls.is_empty() {
            counts.unreached.extend(change.functions().into_iter().map(String::from));
            return Ok(());
        }

        let beside =
            recording.nearest_test(change).and_then(|at| project.tests.get(at)).unwrap_or(&project.tests[0]);
        let path = trials.attack_path("replay", Some(beside));
        let neighbour = paths::text(project.files, beside).unwrap_or_default();
        let style = TestStyle::new(project.language, suite.runner, &path, &neighbour);
        let programs = most_useful_first(&recording, change);
        let stock = Stock::new(&recording, &programs);
        let mut replayer = Replayer::open(*trials, versions, &style, &path, programs.iter().copied()).await?;
        let mut explorer = Explorer::new(change);
        explorer.run_recorded(&mut replayer, &programs, time / 5).await?;
        let mut varier = Varier::new(project.language, &stock, &change.hints);
        explorer.run_variations(&mut replayer, &mut varier, deadline - time / 6, refine::BATCHES).await?;

        let Explorer { found, shown_by_tests, hit_counts, tried, hung, .. } = explorer;
        let ranker = Ranker { change, stock: &stock, shown_by_tests };
        let mut refiner = Refiner { replayer: &mut replayer, ranker: &ranker, deadline, unstable: 0 };
        let refined = refiner.refine(found.into_values().collect()).await?;
        counts.inputs_tried += tried;
        counts.hung += hung;
        counts.unstable += refiner.unstable;
        for function in change.functions() {
            let mut probes = change.probes.iter().zip(&hit_counts);
            let is_reached = probes.any(|(probe, count)| *count > 0 && probe.place.function == function);
            if is_reached { &mut counts.functions } else { &mut counts.unreached }.push(function.into());
        }
        for group in ranker.grouped(refined, SHOWN_DIFFERENCES) {
            let difference = self.difference(&group, &hit_counts);
            let stem = format!("{}_{}", self.label, compared.differences.len() + 1);
            let test = self.test(&group[0], &difference, &style);
            compared
                .differences
                .push((difference, writing(self.files, &trials.attack_path(&stem, Some(beside)), test)));
        }
        Ok(())
    }

    fn difference(&self, group: &[Divergence], hit_counts: &[usize]) -> Difference {
        let example = |found: &Divergence| {
            let (form, [before, after]) = found.described();
            let call = ProgramSource::of(&found.program, self.project.language).one_line(form);
            let [before, after] = text::around_the_difference(&before, &after, SHOWN_VALUE_CHARS);
            DifferenceExample { call, before, after }
        };
        let DifferenceExample { call, before, after } = example(&group[0]);
        let others = group[1..].iter().map(example).collect();
        Difference {
            kind: group[0].cause.kind,
            place: self.place(&group[0], hit_counts),
            call,
            before,
            after,
            others,
        }
    }

    /// Of the changed statements that it runs, the one that the fewest other inputs do.
    fn place(&self, found: &Divergence, hit_counts: &[usize]) -> DifferencePlace {
        let hits = found.outcomes.iter().flat_map(|outcome| &outcome.hits);
        let probes = hits.filter_map(|hit| Some((self.change.probes.get(*hit)?, hit_counts[*hit])));
        let best =
            probes.min_by_key(|(probe, count)| (std::cmp::Reverse(probe.closeness), !probe.is_new, *count));
        best.map(|(probe, _)| probe.place.clone()).unwrap_or_else(|| {
            let path = self.change.patches.iter().rev().flat_map(|patch| patch.files.keys()).next();
            DifferencePlace {
                path: path.cloned().unwrap_or_default(),
                line: 1,
                function: found.program.label().into(),
            }
        })
    }

    fn test(&self, found: &Divergence, difference: &Difference, style: &TestStyle) -> String {
        let old = &found.outcomes[0].ending;
        let held_to = match (&found.views, old) {
            _ if found.cause.kind == DifferenceKind::NowHangs => HeldTo::EndingInTime,
            (Some([before, _]), _) => HeldTo::Ending(old, Some(before)),
            // What matters is that it does not throw, but an iterator throws only when it is read.
            (None, super::outcome::CallEnding::Returned(views)) => {
                let is_whole = |form: &str| form == HOLE || form.strip_prefix("list(") == Some("\0)");
                HeldTo::Ending(old, views.iter().take(2).find(|view| view.is_literal && is_whole(&view.form)))
            }
            (None, _) => HeldTo::Ending(old, None),
        };
        let title = format!("{} behaves as before ({})", difference.place.function, self.label);
        style.test(&title, &ProgramSource::of(&found.program, self.project.language), held_to)
    }
}
