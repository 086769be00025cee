//! What each key does while a dialog is open.

use crossterm::event::KeyEvent;

use super::form::Form;
use super::state::{Dialog, DialogKind};
use crate::record::{AttackState, Command};
use crate::tui::actions::{Action, KeyScope};
use crate::tui::app::{App, Effect};
use crate::tui::control::neighbour;
use crate::tui::editor::EditorDraft;
use crate::tui::view::Pane;

impl App {
    pub fn on_dialog_key(&mut self, key: KeyEvent) {
        let Some(dialog) = &mut self.dialog else { return };
        let scrolls =
            |action: &Action| matches!(action, Action::PageUp | Action::PageDown) && key.modifiers.is_empty();
        let action = self
            .keys
            .action(key, dialog.scopes())
            .or(self.keys.action(key, &[KeyScope::Moving]).filter(scrolls));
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
        match (action, &mut dialog.kind) {
            (Action::Close, DialogKind::Start(_)) => self.effects.push(Effect::Quit),
            (Action::PageUp | Action::PageDown, DialogKind::Start(_)) => {
                self.view.pager(Pane::Output).go(action)
            }
            (Action::SeatAgents, DialogKind::Start(start)) => match start.with_agents(&dialog.form) {
                Ok(plan) => self.send(Command::Replan(plan)),
                Err(problem) => self.complain(problem),
            },
            (Action::MoreOptions, DialogKind::Start(start)) => start.show_more(&mut dialog.form),
            (Action::Close, DialogKind::Reply(_)) => {
                self.unsent_reply = Some(dialog);
                return;
            }
            (Action::Close | Action::No | Action::Quit, _) => return,
            (Action::Help, DialogKind::Help)
            | (Action::Details, DialogKind::Details)
            | (Action::Prompt, DialogKind::Prompt(_)) => return,
            (Action::Send | Action::Yes, _) => match self.submit(&dialog) {
                // The page stays until the engine has the new plan.
                Ok(()) if dialog.covers_screen() && self.begun.is_none() => {}
                Ok(()) => return,
                Err(problem) => self.complain(problem),
            },
            (Action::Stands | Action::Strike | Action::Unrelated, DialogKind::Rule(attack)) => {
                let state = match action {
                    Action::Stands => AttackState::Standing,
                    Action::Strike => AttackState::Struck,
                    _ => AttackState::Unrelated,
                };
                return self.send(Command::Rule { attack: *attack, state });
            }
            (Action::Left | Action::Right, DialogKind::Prompt(turn)) => {
                dialog = Dialog::new(
                    DialogKind::Prompt(neighbour((0..turns.len()).collect(), *turn, action)),
                    Form::default(),
                );
            }
            (Action::Copy | Action::CopyPrompt, DialogKind::Prompt(turn) | DialogKind::Reply(turn))
                if let Some(turn) = turns.get(*turn) =>
            {
                self.copy("the prompt", turn.prompt.clone().into_bytes());
            }
            (Action::Edit, DialogKind::Prompt(turn)) if let Some(turn) = turns.get(*turn) => {
                self.effects.push(Effect::Edit(EditorDraft::field(turn.prompt.clone())));
            }
            (Action::Compose, _) => self
                .effects
                .extend(dialog.form.long_text().map(|text| Effect::Edit(EditorDraft::field(text)))),
            (Action::PageUp | Action::PageDown, _) => dialog.pager.go(action),
            _ if dialog.form.is_empty() => dialog.pager.go(action),
            _ => dialog.form.act(action),
        }
        self.dialog = Some(dialog);
    }
}
