//! The flags that every command with a debate shares.

use std::path::PathBuf;

use clap::Args;

use crate::config::{Sandbox, SettingsLayer};

#[derive(Args, Default)]
pub struct Options {
    /// The shell command that runs your tests [default: detected]
    #[arg(long, value_name = "COMMAND", help_heading = "Tests")]
    test: Option<String>,
    /// A failing test to fix; repeat for more [default: all that fail]
    #[arg(long, value_name = "NAME", help_heading = "Tests")]
    failing: Vec<String>,
    /// When a run of the tests is taken to hang [default: from the baseline]
    #[arg(long, value_name = "SECONDS", help_heading = "Tests")]
    test_timeout: Option<f64>,
    /// Let patches edit these tests, expected outputs, runner settings or dependencies; repeat for more
    #[arg(long, value_name = "GLOB", help_heading = "Tests")]
    allow_edit: Vec<String>,
    /// How trials are confined [default: on]
    #[arg(long, help_heading = "Tests")]
    sandbox: Option<Sandbox>,

    /// Let trials, and so model-written tests, reach this port on this machine; remembered for the repo until
    /// you give "none"; repeat for more
    #[arg(long = "service", value_name = "PORT", value_parser = port, help_heading = "Tests")]
    services: Vec<PortArgument>,
    /// A debater: PROVIDER:MODEL[@URL], agent:NAME, acp:COMMAND, cli:NAME, cmd:COMMAND, fusion:MODELS, search,
    /// solver, human or a seat of your own; repeat for more [default: discovered]
    #[arg(long = "seat", value_name = "SPEC", help_heading = "Debate")]
    seats: Vec<String>,
    /// Who rules on disputes and ranks survivors; repeat for up to three [default: a seat, in a fresh
    /// conversation]
    #[arg(long, value_name = "SPEC", help_heading = "Debate")]
    judge: Vec<String>,
    /// Refuse every seat whose server is not on this machine
    #[arg(long, help_heading = "Debate")]
    local_only: bool,
    /// Enter a diff from anywhere as a candidate; repeat for more
    #[arg(long = "patch", value_name = "FILE", help_heading = "Debate")]
    pub patches: Vec<PathBuf>,
    /// Enter a diff that adds tests as an attack; repeat for more
    #[arg(long = "attack", value_name = "FILE", help_heading = "Debate")]
    pub attacks: Vec<PathBuf>,
    /// The order of turns: duel, turns, loop, panel, solo, guided, micro, greedy or vote [default: duel]
    #[arg(long = "protocol", value_name = "NAME", help_heading = "Debate")]
    pub protocols: Vec<String>,
    /// Rounds of attacks and answers; with 0 no seat is asked [default: 3; turns 4, solo 5]
    #[arg(long, value_name = "N", help_heading = "Debate")]
    rounds: Option<u32>,
    /// Stop before each turn (on screen)
    #[arg(long, help_heading = "Debate")]
    pub step: bool,
    /// The seed for models that take one [default: random]
    #[arg(long, value_name = "N", help_heading = "Debate")]
    seed: Option<u64>,
    /// The most to spend, in US dollars [default: 1]
    #[arg(long, value_name = "USD", help_heading = "Debate")]
    budget: Option<f64>,
    /// The most tokens to use, in and out [default: a million, for seats with no known price]
    #[arg(long, value_name = "N", help_heading = "Debate")]
    max_tokens: Option<u64>,
    /// Stop the debate after this long
    #[arg(long, value_name = "SECONDS", help_heading = "Debate")]
    time_limit: Option<f64>,
}

/// This is `None` for the word "none".
#[derive(Clone)]
struct PortArgument(Option<u16>);

fn port(word: &str) -> Result<PortArgument, &'static str> {
    match word.parse() {
        _ if word.eq_ignore_ascii_case("none") => Ok(PortArgument(None)),
        Ok(port @ 1..) => Ok(PortArgument(Some(port))),
        _ => Err("give the number of a port on this machine, such as 5432, or \"none\""),
    }
}

impl Options {
    pub fn layer(&self) -> SettingsLayer {
        let given = |list: &Vec<String>| Some(list.clone()).filter(|list| !list.is_empty());
        SettingsLayer {
            test: self.test.clone(),
            failing: given(&self.failing),
            test_timeout: self.test_timeout,
            allow_edit: given(&self.allow_edit),
            sandbox: self.sandbox,
            services: (!self.services.is_empty())
                .then(|| self.services.iter().filter_map(|port| port.0).collect()),
            seats: given(&self.seats),
            judge: self.judge.first().cloned(),
            judges: self.judge.get(1..).map(<[_]>::to_vec),
            local_only: self.local_only.then_some(true),
            protocol: self.protocols.last().cloned(),
            rounds: self.rounds,
            step: self.step.then_some(true),
            seed: self.seed,
            budget: self.budget,
            max_tokens: self.max_tokens,
            time_limit: self.time_limit,
            ..SettingsLayer::default()
        }
    }
}
