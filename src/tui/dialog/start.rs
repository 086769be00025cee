//! The page before a debate: what will be tested, who will debate, and what it may cost.

use ratatui::layout::{Margin, Rect};

use super::form::Form;
use super::questions::{BUDGET, SEATS, dollars, specs};
use super::state::{Dialog, DialogKind, StartPage};
use super::suspects::{self, SUSPECTS};
use crate::problem::{Problem, Result};
use crate::protocol::PROTOCOLS;
use crate::record::{Command, Event, Opening, Outcome, Plan, Record, Role, Verdict};
use crate::seat::{self, THIS_MACHINE};
use crate::tui::actions::Action;
use crate::tui::app::App;
use crate::tui::render::{Para, Renderer};
use crate::tui::view::pane::{self, Titles};
use crate::tui::view::{Canvas, headline, output, take_top};

const TESTS: &str = "Tests";
const FIX: &str = "To fix";
const BUG: &str = "The bug";
const PROTOCOL: &str = "Protocol";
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
            seats = ticked(self.seats.iter().map(|(spec, _)| spec), &form.ticks(SEATS));
            seats.extend(specs(&form.typed(MORE_SEATS))?);
            if seats.is_empty() {
                return Err(Problem::new("Tick at least one seat."));
            }
        }
        let complaint = Some(form.typed(BUG)).filter(|words| !words.is_empty());
        let protocol = protocols(&self.plan).swap_remove(form.chosen(PROTOCOL));
        Ok(Plan { test_command, failing, complaint, seats, protocol, budget: dollars(&form.typed(BUDGET))? })
    }

    /// The coding agents that the picker lists, and whether each is seated.
    fn agents(&self) -> impl Iterator<Item = &(String, bool)> {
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
        Ok(if self.needs_trying(form) || is_pointless { Command::Replan(plan) } else { Command::Begin(plan) })
    }

    fn list_seats(&mut self, form: &mut Form, seated: Vec<String>, offers: &[String]) {
        let known = offers
            .iter()
            .cloned()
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
            Event::Opened(opening) if !start.is_reseated(form) => {
                let seated =
                    if start.plan.seats.is_empty() { discovered(opening) } else { start.plan.seats.clone() };
                start.list_seats(form, seated, &opening.offers);
            }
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
        let protocols = protocols(plan);
        let chosen = protocols.iter().position(|name| *name == plan.protocol).unwrap_or(0);
        let mut form = Form::default()
            .text(TESTS, &plan.test_command, "the command that runs your tests", 1)
            .text(
                BUG,
                plan.complaint.as_deref().unwrap_or_default(),
                "optional: describe it, or paste a traceback",
                2,
            )
            .text(MORE_SEATS, "", "such as ollama:qwen3:8b or anthropic:MODEL", 1)
            .choice(PROTOCOL, protocols, chosen)
            .text(BUDGET, &plan.budget.to_string(), "", 1);
        let seats = match self.dialog.take().map(|dialog| dialog.kind) {
            Some(DialogKind::Start(earlier)) => earlier.seats,
            _ => Vec::new(),
        };
        let mut start = StartPage { plan: plan.clone(), failing: Vec::new(), seats, problem };
        start.list_seats(&mut form, plan.seats.clone(), &[]);
        if !plan.test_command.is_empty() {
            form.focus_on(BUG);
        }
        self.dialog = Some(Dialog::new(DialogKind::Start(start.into()), form));
        self.message = None;
    }
}

pub fn draw(canvas: &mut Canvas, start: &StartPage, form: &mut Form, mut area: Rect) {
    let app = canvas.app;
    let renderer = &app.renderer;
    let record = app.record();
    let enter = app.keys.name(Action::Send);
    let (badge, style, mut words) = match (&start.problem, &record.verdict, &record.baseline) {
        (Some(problem), ..) => ("CANNOT BEGIN", "badge.bad", renderer.problem("strong", problem)),
        _ if start.needs_trying(form) => {
            ("CHANGED", "badge.warn", renderer.paras("strong", &format!("Press {enter} to try it out.")))
        }
        (_, Some(Verdict { outcome: Outcome::Stopped, problem: Some(problem), .. }), _) => {
            let mut words = renderer.problem("strong", problem);
            let key = app.keys.name(Action::Allow);
            let offer = problem.remedy.iter().map(|remedy| format!("Press {key} to {}.", headline::allowing(remedy)));
            words.extend(offer.flat_map(|offer| renderer.paras("accent", &offer)));
            ("CANNOT BEGIN", "badge.bad", words)
        }
        (_, Some(verdict), _) => {
            let hint = "describe the bug below, or give a test command that fails";
            (
                "NO BUG SEEN",
                "badge.warn",
                renderer.problem("strong", &Problem::new(&verdict.summary).hint(hint)),
            )
        }
        (.., Some(baseline)) if baseline.nothing_fails => (
            "READY",
            "badge.good",
            renderer.paras("strong", &format!("Your tests pass, so a seat will first write one that shows the bug. Press {enter} to begin.")),
        ),
        (.., Some(_)) => (
            "READY",
            "badge.good",
            renderer.paras("strong", &format!("Your tests show the bug. Press {enter} to begin the debate.")),
        ),
        _ => (
            "STARTING",
            "badge",
            renderer.paras("strong", &format!("Running your tests. Press {enter} to begin when they end.")),
        ),
    };
    if let Some(first) = words.first_mut() {
        first.gutter = vec![renderer.span(style, format!(" {badge} ")), " ".into()];
    }
    let rows = pane::rows(&words, area.width.saturating_sub(2), usize::from(area.height / 3));
    let top = take_top(&mut area, rows.len() as u16);
    canvas.rows(rows, top.inner(Margin::new(1, 0)));

    let room = area.height.saturating_sub(form.height() + 3);
    let about =
        form.is_on(PROTOCOL).then(|| renderer.paras("accent", PROTOCOLS[form.chosen(PROTOCOL)].about));
    let offer = start.has_agents_to_seat().then(|| {
        let found: Vec<_> = start.agents().map(|(spec, _)| &**spec).collect();
        let key = app.keys.name(Action::SeatAgents);
        renderer.paras("accent", &format!("Press {key} to seat {}.", found.join(" and ")))
    });
    let notes = pane::rows(
        &[about.or(offer).unwrap_or_default(), notes(renderer, record)].concat(),
        area.width.saturating_sub(4),
        room.saturating_sub(4).max(room.min(2)).into(),
    );
    let height = form.height() + 2 + notes.len() as u16 + u16::from(!notes.is_empty());
    let titles = Titles { left: vec![renderer.span("strong", "A new debate")], ..Titles::default() };
    let mut inner = canvas.frame(titles, true, take_top(&mut area, height));
    form.draw(canvas, take_top(&mut inner, form.height()));
    take_top(&mut inner, 1);
    canvas.rows(notes, inner);
    if area.height >= 3 && record.opening.is_some() {
        output::draw(canvas, area);
    }
}

/// Who gets the code, and what else the engine wants known.
fn notes(renderer: &Renderer, record: &Record) -> Vec<Para> {
    let Some(opening) = &record.opening else { return Vec::new() };
    let mut recipients: Vec<_> =
        opening.seats.iter().map(|seat| &*seat.recipient).filter(|place| *place != THIS_MACHINE).collect();
    recipients.sort_unstable();
    recipients.dedup();
    let recipients = match &recipients[..] {
        [] => renderer.paras("good", "Your code stays on this machine."),
        names => renderer.paras("warn", &format!("Parts of your code will go to {}.", names.join("; "))),
    };
    recipients
        .into_iter()
        .chain(record.notices.iter().flat_map(|text| renderer.paras("muted", text)))
        .collect()
}
