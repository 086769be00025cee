//! Whatever lies over the panes: a text to read, a form below it, and what is done when the form is sent.

mod form;
mod hunks;
mod pages;
mod purpose;
mod start;
mod suspects;

use crossterm::event::KeyEvent;
use form::Form;
use purpose::Purpose;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Modifier;
use ratatui::widgets::{Clear, Widget};

use super::actions::{Action, Scope, TABLE};
use super::app::{App, Effect};
use super::control::neighbour;
use super::editor::Draft;
use super::ink::{Cached, Pager};
use super::view::pane::{self, Titles};
use super::view::{Canvas, Pane, bars, take_bottom};
use crate::record::{AttackState, Command};

pub struct Dialog {
    purpose: Purpose,
    pub form: Form,
    pub pager: Pager,
    /// By the record's revision and the ticked hunks.
    page: Cached<(u64, Vec<bool>)>,
}

impl Dialog {
    fn new(purpose: Purpose, form: Form) -> Self {
        // A prompt ends with the task.
        let pager = if matches!(purpose, Purpose::Reply(_)) { Pager::following() } else { Pager::default() };
        Self { purpose, form, pager, page: Cached::default() }
    }

    /// Whether Ctrl-C quits at once: it has been asked already, or nothing has begun.
    pub fn lets_quit(&self) -> bool {
        matches!(self.purpose, Purpose::Quit | Purpose::Start(_))
    }

    pub fn covers_screen(&self) -> bool {
        matches!(self.purpose, Purpose::Start(_))
    }

    fn scopes(&self) -> &'static [Scope] {
        match self.purpose {
            Purpose::Quit | Purpose::Cancel | Purpose::Approve(_) => {
                &[Scope::Confirming, Scope::Dialog, Scope::Moving]
            }
            Purpose::Rule(_) => &[Scope::Ruling, Scope::Dialog, Scope::Moving],
            _ if self.form.is_empty() => &[Scope::Dialog, Scope::Moving, Scope::View, Scope::Debate],
            _ if self.form.is_typing() => &[Scope::Form, Scope::Dialog],
            _ => &[Scope::Form, Scope::Dialog, Scope::Moving],
        }
    }

    pub fn offered(&self) -> Vec<(Action, &'static str)> {
        let mut offered = match self.purpose {
            Purpose::Prompt(_) => vec![
                (Action::Left, "earlier"),
                (Action::Right, "later"),
                (Action::Copy, "copy"),
                (Action::Edit, "open in editor"),
            ],
            Purpose::Help | Purpose::Details => vec![(Action::Down, "scroll")],
            _ => Vec::new(),
        };
        let own = TABLE.iter().filter(|each| [self.scopes()[0], Scope::Dialog].contains(&each.scope));
        offered.extend(own.filter_map(|binding| match binding.action {
            Action::Send => Some((Action::Send, self.purpose.verb(&self.form))),
            Action::Tick if self.form.is_on(suspects::SUSPECTS) => Some((Action::Tick, "pin or drop")),
            Action::Close if self.covers_screen() => Some((Action::Close, "quit")),
            Action::CopyPrompt if matches!(self.purpose, Purpose::Reply(_)) => {
                Some((binding.action, binding.label))
            }
            action if binding.scope == Scope::Form && !self.form.takes(action) => None,
            action => Some((action, binding.label)),
        }));
        offered
    }
}

impl App {
    pub fn on_dialog_key(&mut self, key: KeyEvent) {
        let Some(dialog) = &mut self.dialog else { return };
        let scrolls =
            |action: &Action| matches!(action, Action::PageUp | Action::PageDown) && key.modifiers.is_empty();
        let action = self
            .keys
            .action(key, dialog.scopes())
            .or(self.keys.action(key, &[Scope::Moving]).filter(scrolls));
        match action {
            Some(action) if action != Action::Tick || !dialog.form.is_typing() => self.act_in_dialog(action),
            _ => dialog.form.type_key(key),
        }
    }

    pub fn paste_in_dialog(&mut self, text: &str) {
        self.message = None;
        if let Some(Err(problem)) = self.dialog.as_mut().map(|dialog| dialog.form.paste(text)) {
            self.complain(problem);
        }
    }

    pub fn act_in_dialog(&mut self, action: Action) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let turns = &self.timeline.record().turns;
        match (action, &mut dialog.purpose) {
            (Action::Close, Purpose::Start(_)) => self.effects.push(Effect::Quit),
            (Action::PageUp | Action::PageDown, Purpose::Start(_)) => {
                self.view.pager(Pane::Output).go(action)
            }
            (Action::Close, Purpose::Reply(_)) => return self.unsent_reply = Some(dialog),
            (Action::Close | Action::No | Action::Quit, _) => return,
            (Action::Help, Purpose::Help)
            | (Action::Details, Purpose::Details)
            | (Action::Prompt, Purpose::Prompt(_)) => return,
            (Action::Send | Action::Yes, _) => match self.submit(&dialog) {
                // The page stays until the engine has the new plan.
                Ok(()) if dialog.covers_screen() && self.begun.is_none() => {}
                Ok(()) => return,
                Err(problem) => self.complain(problem),
            },
            (Action::Stands | Action::Strike | Action::Unrelated, Purpose::Rule(attack)) => {
                let state = match action {
                    Action::Stands => AttackState::Standing,
                    Action::Strike => AttackState::Struck,
                    _ => AttackState::Unrelated,
                };
                return self.send(Command::Rule { attack: attack.clone(), state });
            }
            (Action::Left | Action::Right, Purpose::Prompt(turn)) => {
                dialog = Dialog::new(
                    Purpose::Prompt(neighbour((0..turns.len()).collect(), *turn, action)),
                    Form::default(),
                );
            }
            (Action::Copy | Action::CopyPrompt, Purpose::Prompt(turn) | Purpose::Reply(turn))
                if let Some(turn) = turns.get(*turn) =>
            {
                self.copy("the prompt", turn.prompt.clone().into_bytes());
            }
            (Action::Edit, Purpose::Prompt(turn)) if let Some(turn) = turns.get(*turn) => {
                self.effects.push(Effect::Edit(Draft::field(turn.prompt.clone())));
            }
            (Action::Compose, _) => {
                self.effects.extend(dialog.form.long_text().map(|text| Effect::Edit(Draft::field(text))))
            }
            (Action::PageUp | Action::PageDown, _) => dialog.pager.go(action),
            _ if dialog.form.is_empty() => dialog.pager.go(action),
            _ => dialog.form.act(action),
        }
        self.dialog = Some(dialog);
    }
}

pub fn draw(canvas: &mut Canvas, dialog: &mut Dialog, screen: Rect) {
    let mut keys = dialog.offered();
    let (app, Dialog { purpose, form, pager, page }) = (canvas.app, dialog);
    if let Purpose::Start(start) = purpose {
        return start::draw(canvas, start, form, screen);
    }
    let ticks = form.ticks(purpose::HUNKS);
    page.refresh((app.timeline.revision, ticks.clone()), &app.ink, || pages::page(app, purpose, &ticks));
    for position in screen.positions() {
        canvas.buffer[position]
            .set_style(app.ink.theme.get("behind").remove_modifier(Modifier::BOLD | Modifier::REVERSED));
    }
    let width = purpose.width().min(screen.width);
    let page_rows = pane::rows(&page.paras, width.saturating_sub(4), screen.height.into()).len() as u16;
    let gap = u16::from(page_rows > 0 && !form.is_empty());
    let height = page_rows + gap + form.height() + 2;
    // A sliver of the panes above and below would only be clutter.
    let height = if height + 6 > screen.height { screen.height } else { height };
    let area = Rect::new(
        screen.x + (screen.width - width) / 2,
        screen.y + (screen.height - height) / 2,
        width,
        height,
    );
    Clear.render(area, canvas.buffer);
    let left = vec![app.ink.span("strong", pages::title(app, purpose))];
    let mut inner = canvas.frame(Titles { left, ..Titles::default() }, true, area);
    form.draw(canvas, take_bottom(&mut inner, form.height()));
    take_bottom(&mut inner, gap);
    let through = pager.draw(&page.paras, inner, canvas.buffer);
    canvas.thumb(through, inner);
    // The bottom bar is far from a small dialog, and does not know when its page overflows.
    keys.retain(|(action, _)| height < screen.height && !matches!(action, Action::Compose | Action::NewLine));
    keys.extend(through.filter(|through| *through < 1.0).map(|_| (Action::PageDown, "more")));
    if let Some(edge) = area.inner(Margin::new(1, 0)).rows().next_back() {
        bars::keys(canvas, &keys, edge);
    }
}
