//! The one table of what keys do. Dispatch, the bottom bar, the help and docs/screen.md all read it.

use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;

use crate::problem::{Problem, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Accept,
    Approve,
    Rule,
    Undo,
    Pause,
    Step,
    Steer,
    Veto,
    Cancel,
    Quit,
    NextPane,
    PreviousPane,
    Zoom,
    Back,
    Reasoning,
    Prompt,
    Details,
    Split,
    Copy,
    Mouse,
    Help,
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    Top,
    Bottom,
    NextStop,
    PreviousStop,
    Write,
    KeepAttacks,
    Commit,
    SavePatch,
    Stands,
    Strike,
    Unrelated,
    Send,
    NextTarget,
    NewLine,
    Yes,
    No,
    Close,
    Interrupt,
    Suspend,
    Repaint,
}

/// Where a key applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Debate,
    View,
    Moving,
    Accepting,
    Ruling,
    Typing,
    Confirming,
    Dialog,
    Anywhere,
}

pub const SCOPES: [(Scope, &str); 9] = [
    (Scope::Debate, "The debate"),
    (Scope::View, "The view"),
    (Scope::Moving, "Moving"),
    (Scope::Accepting, "Accepting"),
    (Scope::Ruling, "Ruling"),
    (Scope::Typing, "Typing"),
    (Scope::Confirming, "Confirming"),
    (Scope::Dialog, "Any dialog"),
    (Scope::Anywhere, "Anywhere"),
];

/// The scopes that apply while no dialog is open.
pub const MAIN: &[Scope] = &[Scope::Debate, Scope::View, Scope::Moving, Scope::Anywhere];

pub struct Binding {
    pub action: Action,
    pub scope: Scope,
    keys: &'static str,
    /// For the bottom bar.
    pub label: &'static str,
    pub help: &'static str,
}

const fn bind(scope: Scope, action: Action, keys: &'static str, label: &'static str, help: &'static str) -> Binding {
    Binding { action, scope, keys, label, help }
}

/// In the order of the bottom bar, which leaves out those with no label and as many as do not fit.
#[rustfmt::skip]
pub const TABLE: &[Binding] = {
    use Action::*;
    use Scope::*;
    &[
        bind(Debate, Rule, "r", "rule", "Rule on the disputed or selected attack"),
        bind(Debate, Approve, "y", "approve", "Approve the edits that the selected candidate needs"),
        bind(Debate, Accept, "a", "accept", "Review the verdict and accept the selected candidate"),
        bind(Debate, Undo, "u", "undo", "Undo the accept"),
        bind(Debate, Pause, "space", "pause", "Pause, or run on"),
        bind(Debate, Step, "n", "step", "Start the next turn and stay paused"),
        bind(Debate, Steer, "s", "steer", "Steer one seat or all"),
        bind(Debate, Veto, "v", "veto", "Veto the selected candidate or attack"),
        bind(View, Back, "esc", "back", "Leave the zoom, hide notices, or follow the debate again"),
        bind(View, NextPane, "tab", "focus", "Focus the next pane"),
        bind(View, PreviousPane, "shift-tab", "", "Focus the previous pane"),
        bind(View, Zoom, "z enter", "zoom", "Give the focused pane the whole screen"),
        bind(View, Details, "i", "details", "Show the verdict, the case and every notice in full"),
        bind(View, Prompt, "p", "prompt", "Show the exact prompt of a seat's turn"),
        bind(View, Reasoning, "t", "reasoning", "Unfold or fold the seats' reasoning"),
        bind(View, Split, "d", "", "Switch between unified and side-by-side diffs"),
        bind(View, Copy, "c", "", "Copy the open prompt, or the selected patch"),
        bind(View, Mouse, "m", "", "Give the mouse back to the terminal, or take it"),
        bind(Debate, Cancel, "x", "end now", "End the debate with the evidence so far"),
        bind(View, Help, "?", "help", "Show the keys and what the matrix's marks mean"),
        bind(Debate, Quit, "q", "quit", "Quit"),
        bind(Moving, Up, "up k", "", "Previous candidate, or scroll up"),
        bind(Moving, Down, "down j", "", "Next candidate, or scroll down"),
        bind(Moving, Left, "left h", "", "Previous attack, seat or prompt"),
        bind(Moving, Right, "right l", "", "Next attack, seat or prompt"),
        bind(Moving, PageUp, "pageup ctrl-u", "", "Scroll a page up"),
        bind(Moving, PageDown, "pagedown ctrl-d", "", "Scroll a page down"),
        bind(Moving, Top, "home g", "", "Go to the start"),
        bind(Moving, Bottom, "end G", "", "Go to the end and follow it"),
        bind(Moving, PreviousStop, "[", "", "Previous hunk or turn"),
        bind(Moving, NextStop, "]", "", "Next hunk or turn"),
        bind(Accepting, Write, "enter", "write it", "Write the patch"),
        bind(Accepting, KeepAttacks, "t", "", "Also keep the attacks that it survived as tests"),
        bind(Accepting, Commit, "c", "", "Also commit it"),
        bind(Accepting, SavePatch, "f", "save to a file instead", "Save a patch file instead"),
        bind(Ruling, Stands, "1", "it stands", "The attack is right, and stands"),
        bind(Ruling, Strike, "2", "strike it", "The attack is wrong, and is struck"),
        bind(Ruling, Unrelated, "3", "unrelated", "It shows an old fault that is not the complaint"),
        bind(Typing, Send, "enter", "send", "Send the text"),
        bind(Typing, NextTarget, "tab", "switch", "Choose whom to steer or what to veto"),
        bind(Typing, NewLine, "alt-enter", "", "Start a new line"),
        bind(Confirming, Yes, "y enter", "yes", "Go ahead"),
        bind(Confirming, No, "n", "no", "Leave things as they are"),
        bind(Dialog, Close, "esc", "close", "Close it"),
        bind(Anywhere, Interrupt, "ctrl-c", "", "Quit; twice while the debate is going"),
        bind(Anywhere, Suspend, "ctrl-z", "", "Suspend to the shell"),
        bind(Anywhere, Repaint, "ctrl-l", "", "Repaint the screen"),
    ]
};

const NAMED: [(&str, KeyCode); 15] = [
    ("space", KeyCode::Char(' ')),
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("shift-tab", KeyCode::BackTab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
];

pub fn parse_key(name: &str) -> Option<KeyEvent> {
    let held = [("ctrl-", KeyModifiers::CONTROL), ("alt-", KeyModifiers::ALT), ("", KeyModifiers::NONE)];
    let (name, modifiers) = held.iter().find_map(|(prefix, held)| Some((name.strip_prefix(prefix)?, *held)))?;
    let named = NAMED.iter().find(|named| named.0.eq_ignore_ascii_case(name)).map(|named| named.1);
    Some(KeyEvent::new(named.or(name.parse().ok().map(KeyCode::Char))?, modifiers))
}

/// The table's keys with the user's own over them.
#[derive(Clone, Debug, Default)]
pub struct Keys {
    own: BTreeMap<Action, String>,
}

impl Keys {
    /// Each value holds an action's keys, with spaces between them.
    pub fn new(own: BTreeMap<Action, String>) -> Result<Self> {
        let keys = Self { own };
        for binding in TABLE {
            let scopes = if MAIN.contains(&binding.scope) { MAIN } else { &[binding.scope] };
            for name in keys.names(binding) {
                let key = parse_key(name).ok_or_else(|| {
                    let named = NAMED.map(|named| named.0).join(", ");
                    Problem::new(format!("keys.toml names `{name}`, which is not a key"))
                        .hint(format!("use a character or one of {named}, with ctrl- or alt- before it if need be"))
                })?;
                if keys.action(key, scopes) != Some(binding.action) {
                    return Err(Problem::new(format!("keys.toml leaves `{name}` with two meanings"))
                        .hint("give one of the two actions another key"));
                }
            }
        }
        Ok(keys)
    }

    pub fn names(&self, binding: &Binding) -> impl Iterator<Item = &str> {
        self.own.get(&binding.action).map_or(binding.keys, String::as_str).split_whitespace()
    }

    /// The key to tell the user about.
    pub fn name(&self, action: Action) -> &str {
        let binding = TABLE.iter().find(|binding| binding.action == action);
        binding.and_then(|binding| self.names(binding).next()).unwrap_or("(no key)")
    }

    /// What `key` means in the first of `scopes` that gives it a meaning.
    pub fn action(&self, key: KeyEvent, scopes: &[Scope]) -> Option<Action> {
        let pressed = (key.code, key.modifiers - KeyModifiers::SHIFT);
        let bindings = scopes.iter().flat_map(|scope| TABLE.iter().filter(|binding| binding.scope == *scope));
        bindings
            .filter(|binding| self.names(binding).filter_map(parse_key).any(|k| (k.code, k.modifiers) == pressed))
            .map(|binding| binding.action)
            .next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(toml: &str) -> Result<Keys> {
        Keys::new(toml::from_str(toml).unwrap())
    }

    #[test]
    fn the_users_keys_replace_the_tables() {
        let keys = keys("accept = 'ctrl-a A'").unwrap();
        let action = |name| keys.action(parse_key(name).unwrap(), MAIN);
        assert_eq!([action("ctrl-a"), action("a"), action("v")], [Some(Action::Accept), None, Some(Action::Veto)]);
    }

    #[test]
    fn an_unknown_or_doubled_key_is_refused() {
        assert!(keys("accept = 'entre'").unwrap_err().cause.contains("`entre`, which is not a key"));
        assert!(keys("accept = 'q'").unwrap_err().cause.contains("`q` with two meanings"));
    }

    #[test]
    fn the_manual_lists_every_key() {
        let mut table = String::from("| Where | Keys | What it does | Name in keys.toml |\n|---|---|---|---|\n");
        let (keys, capital) = (Keys::default(), regex::Regex::new(r"\B[A-Z]").unwrap());
        for (scope, title) in SCOPES {
            for binding in TABLE.iter().filter(|binding| binding.scope == scope) {
                let keys = keys.names(binding).collect::<Vec<_>>().join("` `");
                let name = capital.replace_all(&format!("{:?}", binding.action), "_$0").to_lowercase();
                table += &format!("| {title} | `{keys}` | {} | `{name}` |\n", binding.help);
            }
        }
        assert!(include_str!("../../docs/screen.md").contains(&table), "docs/screen.md needs:\n{table}");
    }
}
