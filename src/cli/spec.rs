//! Gathers what a debate needs before it can begin.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::args::Cli;
use super::options::Options;
use super::workplace::Workplace;
use crate::config::{self, Sandbox, Settings, SettingsLayer};
use crate::engine::{DebateSpec, Start};
use crate::limits::{COMPLAINT_BYTES, PATCH_BYTES};
use crate::problem::{Attempt, Problem, Result};
use crate::{runner, text};

pub fn complaint(argument: Option<String>) -> Result<Option<String>> {
    let Some(words) = argument else { return Ok(None) };
    if words == "-" {
        let bytes = read_at_most(std::io::stdin(), COMPLAINT_BYTES, "the complaint on standard input")?;
        let words = text::decode(&bytes).trim().replace("\r\n", "\n");
        return Ok(Some(words).filter(|words| !words.is_empty()));
    }
    if words.split_whitespace().count() == 1 {
        let cli = Cli::command();
        let hint = match config::closest(words.trim(), cli.get_subcommands().map(clap::Command::get_name)) {
            Some(command) => format!("did you mean `rdebate {command}`?"),
            None => "see `rdebate --help`; a complaint is two words or more, in quotes".into(),
        };
        return Err(Problem::new(format!("`{}` is not a command", words.trim())).hint(hint));
    }
    Ok(Some(words).filter(|words| !words.trim().is_empty()))
}

pub fn of_new_debate(
    place: &Workplace,
    complaint: Option<String>,
    options: &Options,
    is_attended: bool,
) -> Result<DebateSpec> {
    let settings = Settings::load(Some(&place.history.repo.root), options.layer())?;
    if options.step && !is_attended {
        return Err(Problem::new("--step needs the screen").hint("use `rdebate --step` in a terminal"));
    }
    if options.protocols.len() > 1 {
        return Err(Problem::new("a debate has one --protocol").hint("`rdebate bench` compares several"));
    }
    let spec = of_settings(place, settings, is_attended)?;
    Ok(DebateSpec {
        patch_files: read_diffs(&options.patches, "--patch")?,
        attack_files: read_diffs(&options.attacks, "--attack")?,
        complaint,
        ..spec
    })
}

/// A debate that a coding agent has asked for. No one is there to agree to a bill, so no seat is discovered.
pub fn for_agent(place: &Workplace, given: SettingsLayer) -> Result<DebateSpec> {
    let has_own_command = given.test.is_some();
    let settings = Settings::load(Some(&place.history.repo.root), given)?;
    if has_own_command && settings.sandbox != Sandbox::On {
        return Err(Problem::new("a test command of your own needs the sandbox, which the user has opened")
            .hint("leave `test` out"));
    }
    of_settings(place, Settings { discover: false, ..settings }, false)
}

fn of_settings(place: &Workplace, mut settings: Settings, is_attended: bool) -> Result<DebateSpec> {
    let root = &place.history.repo.root;
    settings.step &= is_attended;
    place.history.allowances().apply(&mut settings)?;
    let is_settled = !is_attended
        || place.is_throwaway && (!settings.seats.is_empty() || !settings.discover)
        || settings.test.is_some() && (!settings.seats.is_empty() || settings.rounds == 0);
    // What is remembered fills in only what the user has left open, and never skips the start page.
    let last = match place.history.choices().last() {
        Err(problem) if is_attended => return Err(problem),
        last => last.unwrap_or_default(),
    };
    if is_attended && settings.seats.is_empty() && settings.routes.is_empty() && !last.seats.is_empty() {
        settings.seats = last.seats;
    }
    let (test_command, test_dir) = match &settings.test {
        Some(command) if settings.origins.get("test").is_some_and(|origin| origin.is_repo()) => {
            (command.clone(), &**root)
        }
        Some(command) => (command.clone(), folder_for(command, &place.dir, root)),
        None => {
            let command_in = |folder: &Path| {
                let remembered =
                    || last.test_commands.get(folder.strip_prefix(root).ok()?.to_str()?).cloned();
                // A script must get the same command whatever was last typed on the screen.
                match is_attended {
                    true => remembered().or_else(|| runner::detect(root, folder)),
                    false => runner::detect(root, folder).or_else(remembered),
                }
            };
            let mut folders = place.dir.ancestors().take_while(|folder| folder.starts_with(root));
            let detected = folders.find_map(|folder| Some((command_in(folder)?, folder)));
            // On the screen, a command that was not detected can still be typed.
            detected.or((!is_settled).then(|| (String::new(), &*place.dir))).ok_or_else(|| {
                Problem::new(format!("no test command found in {}", place.dir.display()))
                    .hint("pass the one that you use, as in --test \"make check\"")
            })?
        }
    };
    Ok(DebateSpec {
        start: if is_settled { Start::Afresh } else { Start::AfterConfirmation },
        test_dir: test_dir.strip_prefix(root).unwrap_or(test_dir).to_string_lossy().into_owned(),
        is_attended,
        ..DebateSpec::new(settings, place.folders.clone(), place.history.clone(), test_command)
    })
}

/// A command runs where the user typed it, unless the files that it names, or the tests, are only further up.
fn folder_for<'a>(command: &str, started_in: &'a Path, root: &Path) -> &'a Path {
    let folders = || started_in.ancestors().take_while(|folder| folder.starts_with(root));
    let words = shlex::split(command).unwrap_or_default();
    let paths = || words.iter().filter(|word| word.contains(['/', '.']) && !word.starts_with('/'));
    let named = |folder: &Path| {
        paths().filter(|word| folder.join(word.split("::").next().unwrap_or(word)).exists()).count()
    };
    let most = folders().map(named).max().unwrap_or(0);
    let fits = |folder: &&Path| {
        if most > 0 { named(folder) == most } else { runner::detect(root, folder).is_some() }
    };
    folders().find(fits).unwrap_or(started_in)
}

fn read_diffs(paths: &[PathBuf], flag: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let read = |path: &PathBuf| {
        let name = path.display().to_string();
        let file = std::fs::File::open(path).cannot(|| format!("read {name}"));
        let file = file.map_err(|problem| problem.hint(format!("{flag} takes the path of a diff file")))?;
        Ok((name.clone(), read_at_most(file, PATCH_BYTES, &name)?))
    };
    paths.iter().map(read).collect()
}

pub fn read_at_most(source: impl Read, limit: usize, what: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).cannot(|| format!("read {what}"))?;
    if bytes.len() > limit {
        return Err(
            Problem::new(format!("{what} is larger than {} MiB", limit >> 20)).hint("cut it to what matters")
        );
    }
    Ok(bytes)
}
