//! The one table of what keys do. Dispatch, the bottom bar, the help and docs/screen.md all read it.

use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;

use crate::problem::{Problem, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Allow,
    Reply,
    Fault,
    Meant,
    Rule,
    Approve,
    Accept,
    Undo,
    Resume,
    Branch,
    Pause,
    Step,
    Steer,
    Veto,
    Edit,
    Attack,
    Pin,
    Suspects,
    Cancel,
    Quit,
    Back,
    NextPane,
    PreviousPane,
    Zoom,
    Earlier,
    Later,
    Differences,
    Details,
    Prompt,
    Reasoning,
    Split,
    Compare,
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
    NextFile,
    PreviousFile,
    Send,
    Tick,
    NextField,
    PreviousField,
    NewLine,
    Compose,
    CopyPrompt,
    SeatAgents,
    MoreOptions,
    Stands,
    Strike,
    Unrelated,
    Yes,
    No,
    Close,
    Interrupt,
    Suspend,
    Repaint,
}

/// Where a key applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyScope {
    Debate,
    View,
    Moving,
    Form,
    Ruling,
    Confirming,
    Dialog,
    Anywhere,
}

pub const SCOPES: [(KeyScope, &str); 8] = [
    (KeyScope::Debate, "The debate"),
    (KeyScope::View, "The view"),
    (KeyScope::Moving, "Moving"),
    (KeyScope::Form, "Forms"),
    (KeyScope::Ruling, "Ruling"),
    (KeyScope::Confirming, "Confirming"),
    (KeyScope::Dialog, "Any dialog"),
    (KeyScope::Anywhere, "Anywhere"),
];

/// The scopes that apply while no dialog is open.
pub const MAIN: &[KeyScope] = &[KeyScope::Debate, KeyScope::View, KeyScope::Moving, KeyScope::Anywhere];

pub struct Binding {
    pub action: Action,
    pub scope: KeyScope,
    keys: &'static str,
    /// The words on the bottom bar.
    pub label: &'static str,
    pub help: &'static str,
}

const fn bind(
    scope: KeyScope,
    action: Action,
    keys: &'static str,
    label: &'static str,
    help: &'static str,
) -> Binding {
    Binding { action, scope, keys, label, help }
}

/// The bindings are in the order of the bottom bar, which leaves out those with no label or no room.
#[rustfmt::skip]
pub const TABLE: &[Binding] = {
    use Action::*;
    use KeyScope::*;
    &[
        bind(Debate, Reply, "t", "take your turn", "Take the turn of a human seat"),
        bind(Debate, Fault, "1", "a fault", "Rule that the selected difference is a fault"),
        bind(Debate, Meant, "2", "meant", "Rule that the selected difference is meant, and remember that"),
        bind(Debate, Rule, "r", "rule", "Rule on the disputed or selected attack"),
        bind(Debate, Approve, "y", "approve", "Approve a candidate that waits for it"),
        bind(Debate, Accept, "a", "accept", "Read the verdict and accept the selected candidate"),
        bind(View, Differences, "D", "differences", "Go to the calls that behave differently"),
        bind(Debate, Undo, "u", "undo", "Undo the accept"),
        bind(Debate, Branch, "b", "branch", "Branch from the moment shown, with another steer or seat"),
        bind(Debate, Pause, "space", "pause", "Pause, or run on"),
        bind(Debate, Step, "n", "step", "Start the next turn and stay paused"),
        bind(Debate, Resume, "R", "resume", "Take an ended debate up again"),
        bind(Debate, Steer, "s", "steer", "Steer one seat or all"),
        bind(Debate, Veto, "v", "veto", "Veto the selected candidate or attack"),
        bind(View, Back, "esc", "back", "Leave the zoom or the past, hide notices, or follow the debate"),
        bind(Debate, Pin, "o", "note", "Pin a note to the marked line of the diff"),
        bind(Debate, Edit, "e", "edit", "Edit the selected candidate in your editor, and try it"),
        bind(View, NextPane, "tab", "focus", "Focus the next pane"),
        bind(View, PreviousPane, "shift-tab", "", "Focus the previous pane"),
        bind(View, Earlier, ", <", "earlier", "Go back a moment on the timeline"),
        bind(View, Later, ". >", "later", "Go on a moment"),
        bind(View, Zoom, "z", "zoom", "Give the focused pane the whole screen"),
        bind(Debate, Attack, "w", "write attack", "Write an attack in your editor, and try it"),
        bind(Debate, Suspects, "S", "suspects", "Pin or drop the places where the fault may be"),
        bind(View, Prompt, "p", "prompt", "Show the exact prompt of a seat's turn"),
        bind(View, Details, "i", "details", "Show the verdict, the case and every notice in full"),
        bind(View, Reasoning, "f", "reasoning", "Unfold or fold the seats' reasoning"),
        bind(View, Split, "d", "split", "Switch between unified and side-by-side diffs"),
        bind(View, Compare, "=", "compare", "Compare with the next candidate instead of your code"),
        bind(View, Copy, "c", "", "Copy the open prompt, or the selected patch"),
        bind(View, Mouse, "m", "", "Give the mouse back to the terminal, or take it"),
        bind(Debate, Cancel, "x", "end now", "End the debate with the evidence so far"),
        bind(View, Help, "?", "help", "Show the keys and what the matrix's marks mean"),
        bind(Debate, Quit, "q", "quit", "Quit"),
        bind(Moving, Up, "up k", "", "Previous candidate or line"),
        bind(Moving, Down, "down j", "", "Next candidate or line"),
        bind(Moving, Left, "left h", "", "Previous attack, seat or prompt"),
        bind(Moving, Right, "right l", "", "Next attack, seat or prompt"),
        bind(Moving, PageUp, "pageup ctrl-u", "", "Scroll a page up"),
        bind(Moving, PageDown, "pagedown ctrl-d", "", "Scroll a page down"),
        bind(Moving, Top, "home g", "", "Go to the start"),
        bind(Moving, Bottom, "end G", "", "Go to the end and follow it"),
        bind(Moving, PreviousStop, "[", "", "Previous hunk or turn"),
        bind(Moving, NextStop, "]", "", "Next hunk or turn"),
        bind(Moving, PreviousFile, "{", "", "Previous file"),
        bind(Moving, NextFile, "}", "", "Next file"),
        bind(Form, Send, "enter", "send", "Go ahead with the form as it is"),
        bind(Form, MoreOptions, "ctrl-p", "protocol, budget", "Show the protocol and the budget on the start page"),
        bind(Form, Tick, "space", "tick", "Tick a box, pin or drop a suspect, or take the next choice"),
        bind(Form, NextField, "tab", "next field", "Go to the next field"),
        bind(Form, PreviousField, "shift-tab", "", "Go to the previous field"),
        bind(Form, SeatAgents, "ctrl-t", "seat your agents", "Seat the coding agents that were found, with their tools"),
        bind(Form, CopyPrompt, "ctrl-y", "copy prompt", "Copy the prompt of your turn"),
        bind(Form, Compose, "ctrl-g", "editor", "Write the text in your editor"),
        bind(Form, NewLine, "alt-enter ctrl-j", "new line", "Start a new line"),
        bind(Ruling, Stands, "1", "it is right", "The attack is right, and counts"),
        bind(Ruling, Strike, "2", "it is wrong", "The attack is wrong, and does not count"),
        bind(Ruling, Unrelated, "3", "another bug", "It shows another bug than the one in hand"),
        bind(Confirming, Yes, "y enter", "yes", "Go ahead"),
        bind(Confirming, No, "n", "no", "Leave things as they are"),
        bind(Dialog, Close, "esc", "close", "Close it"),
        bind(Anywhere, Allow, "ctrl-o", "", "Allow the port or the build that the tests need, and start again"),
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
    let (name, modifiers) =
        held.iter().find_map(|(prefix, held)| Some((name.strip_prefix(prefix)?, *held)))?;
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
                    Problem::new(format!("keys.toml names `{name}`, which is not a key")).hint(format!(
                        "use a character or one of {named}, with ctrl- or alt- before it if need be"
                    ))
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

    pub fn scope(&self, action: Action) -> KeyScope {
        TABLE
            .iter()
            .find(|binding| binding.action == action)
            .map_or(KeyScope::Anywhere, |binding| binding.scope)
    }

    /// What `key` means in the first of `scopes` that gives it a meaning.
    pub fn action(&self, key: KeyEvent, scopes: &[KeyScope]) -> Option<Action> {
        let pressed = (key.code, key.modifiers - KeyModifiers::SHIFT);
        let bindings = scopes.iter().flat_map(|scope| TABLE.iter().filter(|binding| binding.scope == *scope));
        bindings
            .filter(|binding| {
                self.names(binding).filter_map(parse_key).any(|k| (k.code, k.modifiers) == pressed)
            })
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
        assert_eq!(
            [action("ctrl-a"), action("a"), action("v")],
            [Some(Action::Accept), None, Some(Action::Veto)]
        );
    }

    #[test]
    fn an_unknown_or_doubled_key_is_refused() {
        assert!(keys("accept = 'entre'").unwrap_err().cause.contains("`entre`, which is not a key"));
        assert!(keys("accept = 'q'").unwrap_err().cause.contains("`q` with two meanings"));
    }

    #[test]
    fn the_manual_lists_every_key() {
        let capital = regex::Regex::new(r"\B[A-Z]").unwrap();
        for binding in TABLE {
            let name = capital.replace_all(&format!("{:?}", binding.action), "_$0").to_lowercase();
            let entry = format!("`{name}` {}", binding.keys);
            assert!(include_str!("../../docs/screen.md").contains(&entry), "docs/screen.md needs: {entry}");
        }
    }
}
