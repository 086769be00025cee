//! The page before a debate: its form, and the command that the answers make.

use super::form::Form;
use super::questions::{BUDGET, SEATS, dollars, specs};
use super::state::{Dialog, DialogKind, PROTOCOL, StartPage};
use super::suspects::{self, SUSPECTS};
use crate::problem::{Problem, Result};
use crate::protocol::PROTOCOLS;
use crate::record::{Command, Event, Opening, Plan, Record, Role};
use crate::seat;
use crate::tui::app::App;

const TESTS: &str = "Tests";
const FIX: &str = "To fix";
pub const BUG: &str = "The bug";
const MORE_SEATS: &str = "Add seats";
/// Seats that need no key or server, and what they are.
const BUILT_IN: [(&str, &str); 2] =
    [("search", "built in: tries small edits, with no model"), ("human", "you")];
const AGENT: &str = "with its tools, in a private copy";

impl StartPage {
    fn plan(&self, form: &Form) -> Result<Plan> {
        let test_command = form.typed(TESTS);
        let ticks = form.ticks(FIX);
        if test_command.is_empty() {
            return Err(Problem::new("Type the command that runs your tests."));
        }
        let failing = match ticks.contains(&false) {
            _ if test_command != self.plan.test_command => Vec::new(),
            _ if ticks.is_empty() => self.plan.failing.clone(),
            true if !ticks.contains(&true) => return Err(Problem::new("Tick at least one test to fix.")),
            true => ticked(self.failing.iter(), &ticks),
            false if self.plan.failing.len() == ticks.len() => self.plan.failing.clone(),
            false => Vec::new(),
        };
        let mut seats = self.plan.seats.clone();
        if self.is_reseated(form) {
            // With none ticked, discovery chooses again.
            seats = ticked(self.seats.iter().map(|(spec, _)| spec), &form.ticks(SEATS));
            seats.extend(specs(&form.typed(MORE_SEATS))?);
        }
        let complaint = Some(form.typed(BUG)).filter(|words| !words.is_empty());
        Ok(Plan {
            test_command,
            failing,
            complaint,
            seats,
            protocol: self.protocol(form),
            budget: self.budget(form)?,
        })
    }

    pub fn protocol(&self, form: &Form) -> String {
        match form.has(PROTOCOL) {
            true => protocols(&self.plan).swap_remove(form.chosen(PROTOCOL)),
            false => self.plan.protocol.clone(),
        }
    }

    pub fn budget(&self, form: &Form) -> Result<f64> {
        if form.has(BUDGET) { dollars(&form.typed(BUDGET)) } else { Ok(self.plan.budget) }
    }

    /// Adds the fields that few users need, and goes to them.
    pub fn show_more(&self, form: &mut Form) {
        if !form.has(PROTOCOL) {
            let protocols = protocols(&self.plan);
            let chosen = protocols.iter().position(|name| *name == self.plan.protocol).unwrap_or(0);
            let budget = self.plan.budget.to_string();
            *form = std::mem::take(form).choice(PROTOCOL, protocols, chosen).text(BUDGET, &budget, "", 1);
        }
        form.focus_on(PROTOCOL);
    }

    pub fn would_review(&self, form: &Form) -> bool {
        self.review_offer.is_some() && form.typed(BUG).is_empty()
    }

    /// The coding agents that the picker lists, and whether each is seated.
    pub fn agents(&self) -> impl Iterator<Item = &(String, bool)> {
        self.seats.iter().filter(|(spec, _)| seat::is_agent(spec))
    }

    pub fn has_agents_to_seat(&self) -> bool {
        self.agents().next().is_some() && self.agents().all(|(_, is_seated)| !is_seated)
    }

    pub fn with_agents(&self, form: &Form) -> Result<Plan> {
        let seats: Vec<_> = self.agents().map(|(spec, _)| spec.clone()).collect();
        if seats.is_empty() {
            return Err(Problem::new("No coding agent was found on your PATH."));
        }
        Ok(Plan { seats, ..self.plan(form)? })
    }

    fn is_reseated(&self, form: &Form) -> bool {
        !form.typed(MORE_SEATS).is_empty()
            || !self.seats.iter().map(|(_, is_seated)| *is_seated).eq(form.ticks(SEATS))
    }

    /// New tests and new seats are shown at work before any code is sent.
    pub fn needs_trying(&self, form: &Form) -> bool {
        self.problem.is_some() || form.typed(TESTS) != self.plan.test_command || self.is_reseated(form)
    }

    pub fn command(&self, form: &Form, record: &Record) -> Result<Command> {
        let plan = self.plan(form)?;
        let is_pointless = record.verdict.is_some() && plan.complaint.is_none();
        Ok(match (self.needs_trying(form), self.would_review(form)) {
            (false, true) => Command::Review(plan),
            (false, false) if !is_pointless => Command::Begin(plan),
            _ => Command::Replan(plan),
        })
    }

    fn list_seats(&mut self, form: &mut Form, opening: Option<&Opening>) {
        let seated =
            opening.filter(|_| self.plan.seats.is_empty()).map_or(self.plan.seats.clone(), discovered);
        let known = opening
            .into_iter()
            .flat_map(|opening| opening.offers.clone())
            .chain(self.seats.drain(..).map(|(spec, _)| spec))
            .chain(BUILT_IN.map(|(spec, _)| spec.into()));
        let mut seats: Vec<_> = seated.into_iter().map(|spec| (spec, true)).collect();
        for spec in known {
            if !seats.iter().any(|(listed, _)| *listed == spec) {
                seats.push((spec, false));
            }
        }
        let item = |(spec, is_seated): &(String, bool)| {
            let built_in = BUILT_IN.iter().find(|(name, _)| name == spec).map(|(_, about)| *about);
            let about =
                built_in.or(seat::is_agent(spec).then_some(AGENT)).map(|about| format!("  ({about})"));
            (spec.clone() + &about.unwrap_or_default(), *is_seated)
        };
        form.put_boxes(SEATS, MORE_SEATS, seats.iter().map(item).collect::<Vec<_>>());
        self.seats = seats;
    }
}

fn ticked<'a>(names: impl Iterator<Item = &'a String>, ticks: &[bool]) -> Vec<String> {
    names.zip(ticks).filter(|(_, is_ticked)| **is_ticked).map(|(name, _)| name.clone()).collect()
}

/// The protocols to choose from. The plan's own, with its options, replaces its plain name.
fn protocols(plan: &Plan) -> Vec<String> {
    let own = plan.protocol.split(':').next().unwrap_or_default().trim();
    PROTOCOLS
        .iter()
        .map(|entry| if entry.name == own { plan.protocol.clone() } else { entry.name.into() })
        .collect()
}

/// The specs of the debaters that discovery found. One model may take several seats.
fn discovered(opening: &Opening) -> Vec<String> {
    let mut specs = Vec::new();
    for seat in opening.seats.iter().filter(|seat| seat.roles != [Role::Judge]) {
        if !specs.contains(&seat.name) {
            specs.push(seat.name.clone());
        }
    }
    specs
}

impl App {
    /// Opens the page for a plan, and fills it in as the engine finds things out.
    pub fn update_start(&mut self, event: &Event) {
        if let Event::Planned(plan) = event {
            self.begun = None;
            return self.open_start(plan, None);
        }
        let Some(Dialog { kind: DialogKind::Start(start), form, .. }) = &mut self.dialog else {
            let now = &self.timeline.now;
            if let Event::Declined { problem } = event
                && now.attack_path.is_none()
                && now.verdict.is_none()
                && let Some(plan) = self.begun.take()
            {
                self.open_start(&plan, Some(problem.clone()));
            }
            return;
        };
        match event {
            Event::Confirmed | Event::Resumed { .. } => self.dialog = None,
            Event::Declined { problem } => {
                start.problem = Some(problem.clone());
                self.message = None;
            }
            Event::Opened(opening) if !start.is_reseated(form) => start.list_seats(form, Some(opening)),
            Event::ReviewOffered(offer) => start.review_offer = Some(offer.clone()),
            Event::Reproduced(found) => {
                start.failing = [&found.failing[..], &found.other_failures].concat();
                let items = start.failing.iter().map(|name| (name.clone(), found.failing.contains(name)));
                form.put_boxes(FIX, BUG, items.collect::<Vec<_>>());
            }
            Event::Suspected { .. } => {
                // The suspects go last, so that no field moves when they arrive.
                form.put_boxes(SUSPECTS, "", suspects::boxes(&self.timeline.now, 3));
            }
            _ => {}
        }
    }

    fn open_start(&mut self, plan: &Plan, problem: Option<Problem>) {
        let mut form = Form::default()
            .text(TESTS, &plan.test_command, "the command that runs your tests", 1)
            .text(
                BUG,
                plan.complaint.as_deref().unwrap_or_default(),
                "describe it or paste a traceback, if no test shows it",
                2,
            )
            .text(MORE_SEATS, "", "such as ollama:qwen3:8b or anthropic:MODEL", 1);
        let seats = match self.dialog.take().map(|dialog| dialog.kind) {
            Some(DialogKind::Start(earlier)) => earlier.seats,
            _ => Vec::new(),
        };
        let mut start =
            StartPage { plan: plan.clone(), failing: Vec::new(), seats, problem, review_offer: None };
        start.list_seats(&mut form, self.timeline.now.opening.as_ref());
        if !plan.test_command.is_empty() {
            form.focus_on(BUG);
        }
        self.dialog = Some(Dialog::new(DialogKind::Start(start.into()), form));
        self.message = None;
    }
}
