//! tape, which prints TAP.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::events::HelperPlan;
use crate::runner::interface::{Footprint, Runner};
use crate::runner::job::{RESTARTS, Ran, TestJob, TestTarget};
use crate::runner::node;
use crate::runner::results::{Ending, Exit};
use crate::runner::tap::Tap;

pub struct Tape;

impl Runner for Tape {
    fn name(&self) -> Option<&'static str> {
        Some("tape")
    }

    fn extensions(&self) -> &'static [&'static str] {
        node::EXTENSIONS
    }

    fn starts(&self) -> &'static [&'static str] {
        &["tape"]
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(run(job, command, target))
    }

    fn can_choose(&self) -> bool {
        false
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(node::plain_canary(canary))
    }

    fn footprint(&self) -> Footprint {
        Footprint { programs: "tape", node_modules: "tape", ..Footprint::default() }
    }
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    if matches!(target, TestTarget::Attack(_)) {
        command.take_operands("--strict --no-*");
        command.add(node::chosen_files(job, &command, target));
    }
    let mut tap = Tap::grouped();
    let mut plan = HelperPlan::default();
    let mut ran = job.run(command.script(), &mut tap).await?;
    if tap.fatal.is_empty() && ran.tally.tests.is_empty() && ran.exit == Exit::Code(1) {
        ran.obstacle.get_or_insert(Ending::BuildError);
    }
    command.add_first([
        "--require",
        &node::provide_helper(job, "tape.cjs", include_str!("../../../assets/runners/tape.cjs")),
    ]);
    for _ in 0..RESTARTS {
        tap.fatal.retain(|title| !plan.fatal.contains(title));
        if tap.fatal.is_empty() || ran.was_stopped() {
            break;
        }
        plan.fatal.append(&mut tap.fatal);
        plan.provide(job);
        tap = Tap::grouped();
        ran.absorb(job.run(command.script(), &mut tap).await?);
    }
    Ok(ran)
}
