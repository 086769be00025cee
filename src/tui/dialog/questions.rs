//! What each dialog asks, and the command that its answers make.

use super::form::Form;
use super::hunks;
use super::state::{Dialog, DialogKind};
use super::suspects::{self, SUSPECTS};
use crate::problem::{Problem, Result};
use crate::record::{AcceptAs, AttackId, AttackState, Command, Destination, SeatId, Sequel, Steer, Target};
use crate::text::counted;
use crate::tui::actions::Action;
use crate::tui::app::{App, Effect, OwnPatch};
use crate::tui::editor::EditorDraft;
use crate::tui::view::Pane;

pub const HUNKS: &str = "Hunks";
const KEEP: &str = "Also";
const WRITE: &str = "Write";
const STEER: &str = "Steer";
const TO: &str = "To";
const NOW: &str = "Now";
const REASON: &str = "Reason";
const VETO: &str = "Veto";
const NOTE: &str = "Note";
const REPLY: &str = "Reply";
const FILE: &str = "File";
pub const SEATS: &str = "Seats";
pub const BUDGET: &str = "Budget $";
const TOKENS: &str = "Tokens";

impl App {
    /// The attack that waits for the user, or else the selected one, or else one that is disputed.
    pub fn attack_to_rule_on(&self) -> Option<AttackId> {
        let record = self.record();
        let disputed = || record.attacks.iter().find(|attack| attack.state == AttackState::Disputed);
        record.ruling_wanted.or_else(|| Some(self.attack().or_else(disputed)?.id))
    }

    pub fn open(&mut self, action: Action) {
        match self.dialog_for(action) {
            Some((DialogKind::Reply(turn), _))
                if let Some(unsent) = self
                    .unsent_reply
                    .take_if(|unsent| matches!(unsent.kind, DialogKind::Reply(own) if own == turn)) =>
            {
                self.dialog = Some(unsent)
            }
            Some((kind, form)) => self.dialog = Some(Dialog::new(kind, form)),
            None if action == Action::Pin => self.tell("Mark a line of code first, with ↑ and ↓."),
            None => {}
        }
    }

    fn dialog_for(&self, action: Action) -> Option<(DialogKind, Form)> {
        let record = self.record();
        let form = Form::default();
        let focused_seat = if let Pane::Seat(seat) = self.view.focus { Some(seat) } else { None };
        let awaited = || {
            let awaited = record.awaited().next()?;
            record.turns.iter().rposition(|turn| turn.key == awaited.key)
        };
        Some(match action {
            Action::Help => (DialogKind::Help, form),
            Action::Details => (DialogKind::Details, form),
            Action::Suspects => (DialogKind::Suspects, form.boxes(SUSPECTS, suspects::boxes(record, 12))),
            Action::Quit => (DialogKind::Quit, form),
            Action::Cancel => (DialogKind::Cancel, form),
            Action::Approve => (DialogKind::Approve(self.candidate()?.id), form),
            Action::Rule => (DialogKind::Rule(self.attack_to_rule_on()?), form),
            Action::Edit => (DialogKind::File, form.text(FILE, "", "its path from the repo's root", 1)),
            Action::Prompt => {
                let own = record.turns.iter().rposition(|turn| Some(turn.key.seat) == focused_seat);
                (DialogKind::Prompt(own.or_else(awaited).or(record.turns.len().checked_sub(1))?), form)
            }
            Action::Reply => (
                DialogKind::Reply(awaited()?),
                form.text(REPLY, "", "type or paste it; leave it empty to pass", 6),
            ),
            Action::Pin => {
                let kind = DialogKind::Pin(self.candidate()?.id, self.view.diff.pin()?);
                (kind, form.text(NOTE, "", "what the seats should know about this line", 3))
            }
            Action::Steer => {
                let seats: Vec<_> = record.seats().iter().map(|seat| seat.id).collect();
                let names = ["every seat".into()].into_iter().chain(seats.iter().map(SeatId::to_string));
                let chosen = seats.iter().position(|seat| Some(*seat) == focused_seat).map_or(0, |at| at + 1);
                let form = form.text(STEER, "", "such as: keep the public API as it is", 3).choice(
                    TO,
                    names.collect(),
                    chosen,
                );
                (
                    DialogKind::Steer(seats),
                    form.boxes(NOW, vec![("cut short the turn in progress, and ask again".into(), false)]),
                )
            }
            Action::Veto => {
                let candidate = self.candidate().filter(|each| each.veto.is_none()).map(|each| each.id);
                let targets: Vec<_> = candidate
                    .map(Target::from)
                    .into_iter()
                    .chain(self.cell().column.attack().map(Target::from))
                    .collect();
                let chosen = if self.is_attack_selected() { targets.len() - 1 } else { 0 };
                let form = form.text(REASON, "", "the seats are told this", 3).choice(
                    VETO,
                    targets.iter().map(Target::to_string).collect::<Vec<_>>(),
                    chosen,
                );
                (DialogKind::Veto(targets), form)
            }
            Action::Accept => {
                let candidate = self.candidate()?;
                let hunks = hunks::of(&candidate.patch);
                let parts = hunks.iter().filter(|_| hunks.len() > 1).map(|hunk| (hunk.label.clone(), true));
                let survived = record.survived(candidate.id).len();
                let keep = format!("keep the {} that it survived, as tests", counted(survived, "attack"));
                let places =
                    ["to your files", "to your files and commit", "to a patch file"].map(String::from);
                let form = form
                    .boxes(HUNKS, parts.collect::<Vec<_>>())
                    .boxes(KEEP, (survived > 0).then_some((keep, false)).into_iter().collect::<Vec<_>>());
                (DialogKind::Accept(candidate.clone().into(), hunks), form.choice(WRITE, places.into(), 0))
            }
            Action::Resume | Action::Branch => {
                let branch_at = (action == Action::Branch).then(|| self.timeline.events_in_view());
                let spent =
                    record.opening.as_ref().filter(|_| record.is_out_of_budget).map(|opening| &opening.terms);
                let budget =
                    spent.map(|terms| format!("{:.2}", (terms.budget * 2.0).max(0.5))).unwrap_or_default();
                let tokens =
                    spent.and_then(|terms| terms.max_tokens).map(|most| most.saturating_mul(2).to_string());
                let mut form = form
                    .text(STEER, "", "what the seats should do differently", 3)
                    .text(SEATS, "", "as they were; or specs, such as ollama:qwen3:8b search", 1)
                    .text(BUDGET, &budget, "as it was", 1)
                    .text(TOKENS, &tokens.unwrap_or_default(), "the limit as it was", 1)
                    .boxes(NOW, vec![("stop before each turn".into(), record.paused)]);
                form.focus_on(if spent.is_some() { BUDGET } else { STEER });
                (DialogKind::Resume(branch_at), form)
            }
            _ => return None,
        })
    }

    /// Sends the dialog's answers. After an error the dialog stays, with what was typed.
    pub(super) fn submit(&mut self, Dialog { kind, form, .. }: &Dialog) -> Result<()> {
        let filled = |label| Some(form.typed(label)).filter(|text| !text.is_empty());
        let needed = |label| filled(label).ok_or_else(|| Problem::new("Type something first."));
        let is_ticked = |label| form.ticks(label) == [true];
        let command = match kind {
            DialogKind::Help | DialogKind::Details | DialogKind::Prompt(_) | DialogKind::Rule(_) => {
                return Ok(());
            }
            DialogKind::Quit => {
                self.effects.push(Effect::Quit);
                return Ok(());
            }
            DialogKind::File => {
                let repo =
                    self.record().opening.as_ref().map(|opening| opening.repo.clone()).unwrap_or_default();
                self.effects.push(Effect::Edit(EditorDraft::file(&repo, &needed(FILE)?)?));
                return Ok(());
            }
            DialogKind::Start(start) => {
                let command = start.command(form, self.record())?;
                self.begun = if let Command::Begin(plan) | Command::Review(plan) = &command {
                    Some(plan.clone())
                } else {
                    None
                };
                self.notices_read = self.record().notices.clone();
                // A changed plan opens a new debate, which must get the marks; an unchanged one begins at
                // once.
                let mut commands = suspects::commands(self.record(), form);
                commands.insert(if self.begun == self.record().plan { commands.len() } else { 0 }, command);
                for command in commands {
                    self.send(command);
                }
                return Ok(());
            }
            DialogKind::Suspects => {
                for command in suspects::commands(self.record(), form) {
                    self.send(command);
                }
                return Ok(());
            }
            DialogKind::Cancel => Command::Cancel,
            DialogKind::Approve(candidate) => Command::Approve { candidate: *candidate },
            DialogKind::Veto(targets) => {
                Command::Veto { target: targets[form.chosen(VETO)].clone(), reason: form.typed(REASON) }
            }
            DialogKind::Pin(candidate, pin) => {
                Command::Pin { candidate: *candidate, pin: pin.clone(), text: needed(NOTE)? }
            }
            DialogKind::Reply(turn) => {
                let open = self.record().turns.get(*turn).filter(|turn| turn.end.is_none());
                let turn = open.ok_or_else(|| Problem::new("That turn is over."))?.key.clone();
                Command::Reply { turn, text: form.typed(REPLY) }
            }
            DialogKind::Steer(seats) => {
                let seat = form.chosen(TO).checked_sub(1).map(|at| seats[at]);
                let text = needed(STEER)?;
                self.tell(format!(
                    "{} will have that in every turn from now on.",
                    seat.map_or("Each seat".into(), String::from)
                ));
                Command::Steer(Steer { seat, text, interrupts: is_ticked(NOW) })
            }
            DialogKind::Resume(branch_at) => {
                let seats = specs(&form.typed(SEATS))?;
                let budget = filled(BUDGET).map(|text| dollars(&text)).transpose()?;
                let tokens = filled(TOKENS).map(|text| text.replace([',', '_'], "").parse()).transpose();
                let max_tokens =
                    tokens.map_err(|_| Problem::new("Tokens takes a whole number, such as 200000."))?;
                let steer = filled(STEER).map(|text| Steer { seat: None, text, interrupts: false });
                Command::Resume(Sequel {
                    branch_at: *branch_at,
                    steer,
                    seats,
                    budget,
                    max_tokens,
                    step: is_ticked(NOW),
                })
            }
            DialogKind::Accept(candidate, parts) => {
                let destination = match form.chosen(WRITE) {
                    0 => Destination::WorkingTree,
                    1 => Destination::Commit,
                    _ => Destination::PatchFile(
                        format!("rdebate-{}-{}.patch", self.record().id, candidate.id).into(),
                    ),
                };
                let how = AcceptAs { keep_attacks: is_ticked(KEEP), destination };
                let ticks = form.ticks(HUNKS);
                if !ticks.contains(&false) {
                    Command::Accept { candidate: candidate.id, how }
                } else if ticks.contains(&true) {
                    self.own_patch = Some(OwnPatch { id: None, accept: Some(how) });
                    self.tell(
                        "Those hunks are being tried on their own, and are written only if they survive.",
                    );
                    let claim = Some(format!("the hunks of {} that you chose", candidate.id));
                    Command::Propose { patch: hunks::take(&candidate.patch, parts, &ticks), claim }
                } else {
                    return Err(Problem::new("Tick at least one hunk."));
                }
            }
        };
        self.send(command);
        Ok(())
    }
}

/// Splits the specs of seats at spaces, except that a `cmd:` seat at the start takes the whole text.
pub fn specs(text: &str) -> Result<Vec<String>> {
    if text.starts_with("cmd:") || text.starts_with("acp:") {
        return Ok(vec![text.into()]);
    }
    let words = shlex::split(text).ok_or_else(|| Problem::new("A quote among the seats is not closed."))?;
    Ok(words
        .iter()
        .map(|word| word.trim_end_matches(',').to_owned())
        .filter(|word| !word.is_empty())
        .collect())
}

pub fn dollars(text: &str) -> Result<f64> {
    let amount =
        text.trim_start_matches('$').parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
    amount.ok_or_else(|| Problem::new("The budget takes an amount in dollars, such as 2.50."))
}
