//! From arguments to a debate, and from its outcome to an exit status.

mod agent_setup;
mod apply;
mod args;
mod bench;
mod console;
mod debate;
mod demo;
mod doctor;
mod hook;
mod init;
mod manual;
mod memory;
mod options;
mod output_mode;
mod past;
mod prune;
mod resume;
mod review;
mod spec;
mod training;
mod workplace;

use std::process::ExitCode;

use args::{Cli, CliCommand};
use clap::Parser;
use console::{complain, print_json};
use debate::runtime;
use output_mode::{OutputMode, ResultFormat, screen_if_possible};
use workplace::here;

use crate::problem::{Problem, Result};
use crate::tui::ScreenMode;
use crate::{mcp, repo, report, workspace};

const CANNOT_BEGIN: u8 = 2;

pub fn main() -> ExitCode {
    // The helper processes must start before any thread does.
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [role] if role == workspace::sandbox::SUPERVISOR_ARGUMENT => {
            return workspace::sandbox::supervisor_main();
        }
        [role, root, folder] if role == repo::WRITER_ARGUMENT => {
            return repo::writer_main(root.as_ref(), folder.as_ref());
        }
        _ => {}
    }
    let status = match Cli::try_parse() {
        Ok(cli) => runtime().and_then(|runtime| runtime.block_on(act(cli))).inspect_err(complain),
        Err(error) if error.use_stderr() => {
            _ = error.print();
            let cause =
                error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned();
            Err(Problem::new(cause).hint("see `rdebate --help`"))
        }
        Err(help) => help.exit(),
    };
    ExitCode::from(status.unwrap_or_else(|problem| {
        if wants_json() {
            _ = print_json(&report::json_of_failure(&problem));
        }
        CANNOT_BEGIN
    }))
}

/// The flag is read from the bare arguments, since they may be what could not be parsed.
fn wants_json() -> bool {
    std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json")
}

async fn act(cli: Cli) -> Result<u8> {
    match cli.action {
        None => {
            let complaint = spec::complaint(cli.complaint)?;
            debate::begin(&here()?, complaint, &cli.options, screen_if_possible()).await
        }
        Some(CliCommand::Run { complaint, result_options, options }) => {
            let complaint = spec::complaint(complaint)?;
            debate::begin(&here()?, complaint, &options, result_options.output_mode()).await
        }
        Some(CliCommand::Resume { debate, steer, result_options, options }) => {
            let place = here()?;
            let output_mode = if result_options.json || result_options.apply {
                result_options.output_mode()
            } else {
                screen_if_possible()
            };
            let spec =
                resume::spec(&place, &debate.id, &options, steer, matches!(output_mode, OutputMode::Screen))?;
            debate::hold(&place, spec, output_mode).await
        }
        Some(CliCommand::Review(args)) => review::review(&here()?, args).await,
        Some(CliCommand::Rerun { id, attack }) => review::rerun(&here()?, &id, &attack).await,
        Some(CliCommand::Log { json, max_count }) => past::log(&here()?.history, json, max_count),
        Some(CliCommand::Show { debate, format }) => past::show(&debate.id, format.format()),
        Some(CliCommand::Watch(debate)) => past::follow(&debate.id, ScreenMode::Watch).await,
        Some(CliCommand::Replay(debate)) => past::follow(&debate.id, ScreenMode::Replay).await,
        Some(CliCommand::Demo { json, recorded, options }) => {
            demo::run(
                &options,
                recorded,
                if json { OutputMode::lines(ResultFormat::Json) } else { screen_if_possible() },
            )
            .await
        }
        Some(CliCommand::Apply { id, candidate, keep_attacks, commit, save }) => {
            apply::apply(&here()?, &id, candidate, &args::accept_as(keep_attacks, commit, save)).await
        }
        Some(CliCommand::Doctor { options }) => doctor::doctor(&options).await,
        Some(CliCommand::Init { repo, agent: None, .. }) => init::init(repo),
        Some(CliCommand::Init { repo, agent: Some(agent), undo }) => agent_setup::set_up(agent, repo, undo),
        Some(CliCommand::Mcp) => mcp::serve(|given| spec::for_agent(&here()?, given)).await.map(|()| 0),
        Some(CliCommand::Hook) => Ok(hook::hook().await),
        Some(CliCommand::Bench(args)) => bench::bench(args).await,
        Some(CliCommand::Export(args)) => training::export(args).await,
        Some(CliCommand::Score(args)) => training::score(args).await,
        Some(CliCommand::Restate(args)) => training::restate(args).await,
        Some(CliCommand::Ratings { json }) => memory::ratings(json),
        Some(CliCommand::Notes { delete, clear, json }) => {
            memory::notes(&here()?.history, &delete, clear, json)
        }
        Some(CliCommand::Completions { shell }) => manual::completions(shell),
        Some(CliCommand::Man { folder }) => manual::man(folder.as_deref()),
        Some(CliCommand::Prune(args)) => prune::prune(&args),
        Some(CliCommand::Undo) => apply::undo(&here()?.history),
    }
}
