//! The spec of a resumed debate: the settings in its journal, overridden by those given now.

use super::options::Options;
use super::workplace::Workplace;
use crate::config::{Sandbox, Settings};
use crate::engine::{DebateSpec, Start};
use crate::problem::{Problem, Result};
use crate::record::{Level, Steer};
use crate::secrets;
use crate::store::{History, Journal};

pub fn spec(
    place: &Workplace,
    name: &str,
    options: &Options,
    steer: Option<String>,
    is_attended: bool,
) -> Result<DebateSpec> {
    let folder = place.history.find(name)?;
    let record = Journal::record(&folder)?;
    let start_anew = |cause: String| Problem::new(cause).hint("start a new debate");
    let opening = record.opening.filter(|opening| record.attack_path.is_some() || !opening.terms.has_diffs());
    let opening =
        opening.ok_or_else(|| start_anew(format!("debate {} ended before it had begun", record.id)))?;
    let mut flags = options.layer();
    let terms = opening.terms;
    let kept_command = History::kept_test_command(&folder);
    let given_command = kept_command.as_ref().or(flags.test.as_ref()).unwrap_or(&opening.test_command);
    let secrets = place.history.secrets(given_command)?;
    let unmask = |text: &String, flag: &str| match secrets.restore(text, |_| true) {
        text if secrets::is_masked(&text) => {
            Err(Problem::new(format!("{flag} held a secret, which was not stored"))
                .hint(format!("give {flag} again")))
        }
        text => Ok(text),
    };

    let is_own_test = |test: &String| {
        [kept_command.as_ref(), Some(&opening.test_command)].contains(&Some(test))
            || secrets.mask(test) == opening.test_command
    };
    let is_other_test = flags.test.as_ref().is_some_and(|test| !is_own_test(test));
    let is_other_failing = flags.failing.as_ref().is_some_and(|failing| *failing != terms.failing);
    let is_other_protocol = record.review.is_none()
        && flags.protocol.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case(&opening.protocol));
    let has_diffs = !options.patches.is_empty() || !options.attacks.is_empty();
    if is_other_test || is_other_failing || is_other_protocol || has_diffs {
        return Err(start_anew(
            "a resumed debate keeps its --test, --failing, --protocol, --patch and --attack".into(),
        ));
    }
    let test_command = match kept_command {
        Some(command) => command,
        None => unmask(flags.test.as_ref().unwrap_or(&opening.test_command), "--test")?,
    };
    if flags.seats.is_none() && !terms.seats.is_empty() {
        flags.seats = Some(terms.seats.iter().map(|spec| unmask(spec, "--seat")).collect::<Result<_>>()?);
    }
    if flags.judge.is_none() {
        flags.judge = terms.judge.map(|spec| unmask(&spec, "--judge")).transpose()?;
        flags.judges = Some(terms.judges.iter().map(|spec| unmask(spec, "--judge")).collect::<Result<_>>()?);
    }
    let sandbox = match opening.sandbox {
        used if used.level == Level::Off => Some(Sandbox::Off),
        used => used.network.then_some(Sandbox::Net),
    };
    flags.sandbox = flags.sandbox.or(sandbox);
    flags.local_only = flags.local_only.or(terms.local_only.then_some(true));
    flags.failing = Some(terms.failing.iter().map(|test| secrets.restore(test, |_| true)).collect());
    flags.allow_edit.get_or_insert_default().extend(terms.allow_edit);
    flags.setup = terms.setup.map(|setup| secrets.restore(&setup, |_| true));
    flags.test_timeout = flags.test_timeout.or(terms.test_timeout);
    flags.protocol = flags.protocol.or(record.review.is_none().then_some(opening.protocol));
    flags.rounds.get_or_insert(opening.rounds);
    flags.seed.get_or_insert(opening.seed);
    flags.budget.get_or_insert(terms.budget);
    flags.max_tokens = flags.max_tokens.or(terms.max_tokens);

    let mut settings = Settings::load(Some(&place.history.repo.root), flags)?;
    settings.step &= is_attended;
    place.history.allowances().apply(&mut settings)?;
    settings.judge_votes = terms.judge_votes.unwrap_or(settings.judge_votes);
    Ok(DebateSpec {
        start: Start::Resume(folder),
        complaint: opening.complaint,
        test_dir: opening.test_dir,
        steer: steer.map(|text| Steer { seat: None, text, interrupts: false }),
        is_attended,
        ..DebateSpec::new(settings, place.folders.clone(), place.history.clone(), test_command)
    })
}
