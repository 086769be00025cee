//! `rdebate review` and `rdebate rerun`.

use std::io::{self, IsTerminal};

use super::args::ReviewArgs;
use super::console::{print, say};
use super::options::Options;
use super::output_mode::{OutputMode, ResultFormat, screen_if_possible};
use super::workplace::Workplace;
use super::{debate, resume, spec};
use crate::engine::{self, Reviewed, Start};
use crate::problem::{Problem, Result};
use crate::record::{ReviewTerms, Status};
use crate::store::Journal;
use crate::text;

const VALUE_CHARS: usize = 120;

pub async fn review(place: &Workplace, args: ReviewArgs) -> Result<u8> {
    let ReviewArgs { revisions, about, refactor, fail_on, format, options } = args;
    let output_mode = match format.format() {
        // In a git hook there is a terminal to print to, but none to read keys from.
        ResultFormat::Text if io::stdin().is_terminal() => screen_if_possible(),
        format => OutputMode::lines(format),
    };
    let mut spec = spec::of_new_debate(place, about, &options, matches!(output_mode, OutputMode::Screen))?;
    spec.review_terms = ReviewTerms { is_refactor: refactor, fail_on };
    let mut files = std::mem::take(&mut spec.patch_files).into_iter();
    spec.review = Some(match (revisions, files.next(), files.next()) {
        (None, None, _) => Reviewed::Uncommitted,
        (Some(revisions), None, _) => Reviewed::Revisions(revisions),
        (None, Some((name, diff)), None) => Reviewed::PatchFile(name, diff),
        _ => {
            return Err(
                Problem::new("a review is of one change").hint("give either revisions or one --patch")
            );
        }
    });
    spec.start = Start::Afresh;
    debate::hold(place, spec, output_mode).await
}

pub async fn rerun(place: &Workplace, debate: &str, attack: &str) -> Result<u8> {
    let record = Journal::record(&place.history.find(debate)?)?;
    let attack = attack.parse().ok().and_then(|id| record.attack(id)).ok_or_else(|| {
        Problem::new(format!("debate {} has no attack {attack}", record.id))
            .hint(format!("`rdebate show {}` lists them", record.id))
    })?;
    let spec = resume::spec(place, &record.id, &Options::default(), None, false)?;
    let secrets = place.history.secrets(&spec.test_command)?;
    let trial = engine::rerun(&spec, attack).await.map_err(|problem| secrets.clean_all(problem))?;
    print(secrets.clean(&text::plain(&trial.output)).as_bytes())?;
    if let Some(difference) = &attack.difference {
        let example = difference.examples()[0].shortened(VALUE_CHARS);
        say(format_args!("{} holds {} to its old result: {}", attack.id, example.call, example.before));
    }
    say(format_args!("{} on your files as they are now: {}", attack.id, secrets.clean(&trial.summary)));
    Ok(u8::from(trial.status != Status::Passed))
}
