//! What each key and click does while no dialog is open.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::ScreenMode;
use super::actions::{Action, KeyScope, MAIN, parse_key};
use super::app::{App, Effect};
use super::dialog::Dialog;
use super::editor::EditorDraft;
use super::input::Input;
use super::timeline::{cell_of_difference, listed_differences, matrix_rows};
use super::view::{ClickTarget, Pane};
use crate::patch;
use crate::problem::Problem;
use crate::record::{AttackState, Column, Command, DifferenceRuling, Role, Status};

/// Terminals drop a longer text, or choke on it.
const COPIED_BYTES: usize = 512 * 1024;
const WHEEL_ROWS: usize = 3;

impl App {
    pub fn on_input(&mut self, input: Input) {
        match input {
            Input::Resize => {}
            Input::Mouse(mouse) => self.on_mouse(mouse),
            Input::Key(key) => {
                self.message = None;
                let scopes = if self.dialog.is_some() { &[KeyScope::Anywhere] } else { MAIN };
                match self.keys.action(key, scopes) {
                    Some(action) => self.act(action),
                    None => self.on_dialog_key(key),
                }
            }
            Input::Paste(text) | Input::Burst(text) if self.dialog.is_some() => self.paste_in_dialog(&text),
            Input::Burst(text) if let Some(moves) = self.moves_in(&text) => {
                for each in moves {
                    self.act(each);
                }
            }
            Input::Paste(text) | Input::Burst(text) if self.why_not(Action::Reply).is_none() => {
                self.act(Action::Reply);
                self.paste_in_dialog(&text);
            }
            Input::Paste(_) | Input::Burst(_) => {
                let steer = self.keys.name(Action::Steer);
                self.tell(format!(
                    "Pasted text presses no keys. To send it to the seats, press {steer} first."
                ));
            }
        }
    }

    /// Keys that a slow link has bunched together still count if all that they do is move.
    fn moves_in(&self, text: &str) -> Option<Vec<Action>> {
        let only_moves = |action: &Action| {
            matches!(
                action,
                Action::Up | Action::Down | Action::Left | Action::Right | Action::Earlier | Action::Later
            )
        };
        text.chars().map(|c| self.keys.action(parse_key(&c.to_string())?, MAIN).filter(only_moves)).collect()
    }

    /// Why `action` cannot be done now.
    pub fn why_not(&self, action: Action) -> Option<String> {
        use Action::*;
        let record = self.record();
        let candidate = self.candidate();
        let is_over = record.verdict.is_some();
        let is_command = self.keys.scope(action) == KeyScope::Debate && action != Quit || action == Allow;
        let why = match action {
            Pause | Step if self.mode == ScreenMode::Replay => return None,
            _ if is_command && self.mode != ScreenMode::Debate => "This view is read-only.",
            _ if is_command && self.events_have_ended => "This debate has ended.",
            Branch if record.baseline.is_none() => "The tests have not shown the bug at this point.",
            Branch => return None,
            _ if is_command && self.timeline.past().is_some() => {
                let [back, branch] = [Back, Branch].map(|action| self.keys.name(action));
                return Some(format!(
                    "This is the past. Press {back} to come back, or {branch} to branch from here."
                ));
            }
            Pause | Step | Steer | Cancel if is_over => {
                return Some(format!(
                    "The debate is over. Press {} to take it up again.",
                    self.keys.name(Resume)
                ));
            }
            Allow if record.remedy().is_none() => "Nothing waits to be allowed.",
            Suspects if record.suspects.is_empty() => "No suspect is known.",
            Split if record.review.is_some() => return None,
            Resume if !is_over => "The debate is still going.",
            Reply if record.awaited().next().is_none() => "No human seat is waiting for you.",
            Fault | Meant | Differences if listed_differences(record).is_empty() => {
                "No difference has been found."
            }
            Fault | Meant if self.difference().is_none() => {
                return Some(format!("Select a difference first, with {}.", self.keys.name(Differences)));
            }
            Rule if self.attack_to_rule_on().is_none() => "Select an attack first, with ← and →.",
            Undo if record.accepted.as_ref().is_none_or(|accepted| accepted.paths.is_empty()) => {
                "Nothing has been written."
            }
            Attack if record.baseline.is_none() => "Wait for your tests to run.",
            Edit if record.awaited().any(|turn| turn.key.role() == Role::Proposer) => return None,
            Veto if self.attack().is_some() => return None,
            Approve | Accept | Veto | Edit | Pin | Copy | Split | Compare if candidate.is_none() => {
                "Select a candidate first."
            }
            Veto | Accept if candidate.is_some_and(|each| each.veto.is_some()) => "That candidate is vetoed.",
            Approve
                if candidate.is_some_and(|each| {
                    record.status(each.id, Column::YourTests) != Some(Status::NeedsApproval)
                        && record.doubt(each).is_none()
                }) =>
            {
                "That candidate needs no approval."
            }
            Accept if candidate.is_some_and(|each| !record.passes(each)) => {
                "Only a candidate that passes your tests can be accepted."
            }
            Accept if self.why_not(Undo).is_none() => "A patch is written already. Undo that first.",
            Compare if record.candidates.len() < 2 => "There is no other candidate.",
            Prompt | Reasoning if record.turns.is_empty() => "No seat has been asked yet.",
            Earlier if self.timeline.position() == 0 => "This is the first moment.",
            Later if self.timeline.past().is_none() => "This is the latest moment.",
            _ => return None,
        };
        Some(why.into())
    }

    pub fn act(&mut self, action: Action) {
        if let Some(why) = self.why_not(action) {
            return self.tell(why);
        }
        let position = self.timeline.position();
        match action {
            Action::Pause if self.mode == ScreenMode::Replay => {
                self.playing = !self.playing;
                if self.timeline.past().is_none() {
                    self.timeline.go_to(0);
                }
            }
            Action::Step if self.mode == ScreenMode::Replay => self.travel(position + 1),
            Action::Earlier => self.travel(position - 1),
            Action::Later => self.travel(position + 1),
            Action::Pause if self.record().paused => self.send(Command::Run),
            Action::Pause => self.send(Command::Pause),
            Action::Step => self.send(Command::Step),
            Action::Allow => self.send(Command::Allow),
            Action::Undo => self.send(Command::Undo),
            Action::Fault => self.rule_on_difference(AttackState::Standing),
            Action::Meant => self.rule_on_difference(AttackState::Struck),
            Action::Differences => self.go_to_differences(),
            Action::Interrupt if self.dialog.as_ref().is_some_and(Dialog::lets_quit) => {
                self.effects.push(Effect::Quit)
            }
            Action::Quit | Action::Interrupt
                if self.mode == ScreenMode::Debate && self.timeline.now.verdict.is_none() =>
            {
                self.open(Action::Quit);
            }
            Action::Quit | Action::Interrupt => self.effects.push(Effect::Quit),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Repaint => self.effects.push(Effect::Repaint),
            Action::Mouse => self.effects.push(Effect::ToggleMouse),
            Action::Attack => self.effects.push(Effect::Edit(EditorDraft::attack(self.record()))),
            Action::Edit if let Some(candidate) = self.candidate() => {
                self.effects.push(Effect::Edit(EditorDraft::candidate(candidate)));
            }
            Action::Copy if let Some(candidate) = self.candidate() => {
                self.copy(&candidate.id.to_string(), patch::git_diff(&candidate.patch));
            }
            Action::Back => self.go_back(),
            Action::NextPane => self.cycle_focus(1),
            Action::PreviousPane => self.cycle_focus(-1),
            Action::Zoom => self.view.zoomed = !self.view.zoomed,
            Action::Reasoning => self.view.unfolded = !self.view.unfolded,
            Action::Split => self.view.split = !self.view.split,
            Action::Compare => self.compare_with_next(),
            Action::Pin if self.view.focus != Pane::Diff => {
                self.focus(Pane::Diff);
                self.tell(format!(
                    "Mark a line with ↑ and ↓, then press {} again.",
                    self.keys.name(Action::Pin)
                ));
            }
            _ if self.keys.scope(action) == KeyScope::Moving => self.go(self.view.focus, action),
            _ => self.open(action),
        }
    }

    pub fn copy(&mut self, what: &str, bytes: Vec<u8>) {
        if bytes.len() > COPIED_BYTES {
            return self.complain(
                Problem::new(format!("{what} is too long to copy through a terminal"))
                    .hint("save it to a file"),
            );
        }
        self.effects.push(Effect::Copy(bytes));
        self.tell(format!("Sent {what} to your terminal's clipboard, which some terminals refuse."));
    }

    fn travel(&mut self, moment: usize) {
        self.playing = false;
        self.timeline.go_to(moment);
    }

    pub fn play_on(&mut self) {
        self.timeline.go_to(self.timeline.position() + 1);
        self.playing = self.timeline.past().is_some();
    }

    pub fn can_go_back(&self) -> bool {
        self.view.zoomed || self.timeline.past().is_some() && self.mode != ScreenMode::Replay
    }

    fn go_back(&mut self) {
        if self.view.zoomed {
            self.view.zoomed = false;
        } else if self.can_go_back() {
            self.travel(usize::MAX);
        } else {
            self.chosen = None;
            self.notices_read = self.record().notices.clone();
            self.view.follow();
        }
    }

    fn compare_with_next(&mut self) {
        let own = self.cell().row.candidate();
        let others = self.record().candidates.iter().map(|each| Some(each.id)).filter(|id| *id != own);
        let mut bases = [None].into_iter().chain(others).skip_while(|base| *base != self.view.compared);
        let next = bases.nth(1).flatten();
        self.view.compared = next;
        self.view.came_by_column = false;
    }

    /// Sends the ruling, and selects the next difference that has none.
    fn rule_on_difference(&mut self, state: AttackState) {
        let Some(attack) = self.difference().map(|attack| attack.id) else { return };
        let all = listed_differences(self.record()).into_iter().map(|(each, _)| each);
        let mut later = all.skip_while(|each| each.id != attack).skip(1);
        let next = later.find(|each| each.ruling() == DifferenceRuling::Open);
        self.chosen = Some(next.map_or(self.cell(), cell_of_difference));
        self.send(Command::Rule { attack, state });
    }

    /// Unless a difference is selected, selects the first of the selected row, or else the first of all.
    fn go_to_differences(&mut self) {
        let cell = self.cell();
        let all = listed_differences(self.record()).into_iter().map(|(attack, _)| cell_of_difference(attack));
        self.chosen = all.min_by_key(|each| (each.column != cell.column, each.row != cell.row));
        self.view.focus = Pane::Differences;
    }

    fn focus(&mut self, pane: Pane) {
        // What the user is reading must not change beneath them.
        if matches!(pane, Pane::Diff | Pane::Attack | Pane::Output) || self.difference().is_some() {
            self.chosen = Some(self.cell());
        }
        if matches!(pane, Pane::Diff | Pane::Attack) {
            self.view.came_by_column = pane == Pane::Attack;
        }
        self.view.focus = pane;
    }

    fn cycle_focus(&mut self, by: isize) {
        let mut panes = vec![Pane::Matrix];
        panes.extend(self.difference().map(|_| Pane::Differences));
        panes.push(Pane::Diff);
        panes.extend(self.attack().map(|_| Pane::Attack));
        panes.push(Pane::Output);
        panes.extend(self.record().seats().iter().map(|seat| Pane::Seat(seat.id)));
        let at = panes.iter().position(|pane| *pane == self.view.focus).unwrap_or(0);
        self.focus(panes[(at as isize + by).rem_euclid(panes.len() as isize) as usize]);
    }

    fn go(&mut self, pane: Pane, action: Action) {
        let record = self.record();
        let mut cell = self.cell();
        match (pane, action) {
            (Pane::Seat(seat), Action::Left | Action::Right) => {
                let seats = record.seats().iter().map(|seat| seat.id);
                self.view.focus = Pane::Seat(neighbour(seats.collect(), seat, action));
            }
            (_, Action::Left | Action::Right) => {
                cell.column = neighbour(record.columns(), cell.column, action);
                self.chosen = Some(cell);
                self.view.came_by_column = pane != Pane::Diff;
            }
            (Pane::Differences, Action::Up | Action::Down | Action::Top | Action::Bottom) => {
                let all: Vec<_> =
                    listed_differences(record).iter().map(|(each, _)| cell_of_difference(each)).collect();
                self.chosen = self.difference().map(|from| neighbour(all, cell_of_difference(from), action));
            }
            (Pane::Matrix, Action::Up | Action::Down | Action::Top | Action::Bottom) => {
                cell.row = neighbour(matrix_rows(record), cell.row, action);
                self.chosen = Some(cell);
                self.view.came_by_column = false;
            }
            (Pane::Matrix, _) => {
                self.view.pager(if self.is_attack_selected() { Pane::Attack } else { Pane::Diff }).go(action)
            }
            _ => self.view.pager(pane).go(action),
        }
    }

    fn on_mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let mut click_targets = self
            .view
            .click_targets
            .iter()
            .rev()
            .filter(|(area, _)| area.contains(at))
            .map(|(_, click_target)| click_target);
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => Action::Up,
            MouseEventKind::ScrollDown => Action::Down,
            MouseEventKind::Down(MouseButton::Left) => {
                if let Some(target) = click_targets.next().cloned() {
                    self.click(target);
                }
                return;
            }
            _ => return,
        };
        let pane = click_targets.find_map(|click_target| {
            if let ClickTarget::Pane(pane) = click_target { Some(*pane) } else { None }
        });
        match (&mut self.dialog, pane) {
            (Some(dialog), _) if !dialog.covers_screen() => {
                for _ in 0..WHEEL_ROWS {
                    dialog.pager.go(wheel);
                }
            }
            (None, Some(pane @ (Pane::Matrix | Pane::Differences))) => self.go(pane, wheel),
            (_, Some(pane)) => {
                for _ in 0..WHEEL_ROWS {
                    self.go(pane, wheel);
                }
            }
            (_, None) => {}
        }
    }

    fn click(&mut self, click_target: ClickTarget) {
        self.message = None;
        match click_target {
            ClickTarget::Key(action) if self.dialog.is_some() => self.act_in_dialog(action),
            ClickTarget::Field(field, item) => {
                if let Some(dialog) = &mut self.dialog {
                    dialog.form.click(field, item);
                }
            }
            _ if self.dialog.is_some() => {}
            ClickTarget::Key(action) => self.act(action),
            ClickTarget::Pane(pane) => self.focus(pane),
            ClickTarget::Line(index) => {
                self.focus(Pane::Diff);
                self.view.pager(Pane::Diff).cursor = Some(index);
            }
            ClickTarget::Moment(index) => self.travel(index),
            ClickTarget::Difference(cell) => {
                self.view.focus = Pane::Differences;
                self.chosen = Some(cell);
            }
            ClickTarget::Cell(cell) => {
                self.view.focus = Pane::Matrix;
                self.view.came_by_column = cell.column.attack().is_some();
                self.chosen = Some(cell);
            }
        }
    }
}

/// The one of `all` that `action` leads to from `from`.
pub fn neighbour<T: PartialEq>(all: Vec<T>, from: T, action: Action) -> T {
    let at = all.iter().position(|each| *each == from).unwrap_or(0);
    let last = all.len().saturating_sub(1);
    let to = match action {
        Action::Up | Action::Left => at.saturating_sub(1),
        Action::Top => 0,
        Action::Bottom => last,
        _ => last.min(at + 1),
    };
    all.into_iter().nth(to).unwrap_or(from)
}
