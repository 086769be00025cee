//! Fields to type in, choose from and tick.

use crossterm::event::KeyEvent;
use ratatui::style::Style;
use ratatui_textarea::{TextArea, WrapMode};

use crate::limits::COMPLAINT_BYTES;
use crate::problem::{Problem, Result};
use crate::text;
use crate::tui::actions::Action;

/// A list of things that each go round a few states.
pub struct Boxes {
    /// Each item's name, with the index of the face that it shows.
    pub items: Vec<(String, usize)>,
    pub faces: &'static [&'static str],
    /// The list scrolls if it has more items than this.
    pub rows: usize,
}

impl From<Vec<(String, bool)>> for Boxes {
    fn from(items: Vec<(String, bool)>) -> Self {
        let items = items.into_iter().map(|(name, is_ticked)| (name, is_ticked.into())).collect();
        Self { items, faces: &["[ ]", "[x]"], rows: 4 }
    }
}

impl Boxes {
    fn turn(&mut self, item: usize) {
        self.items[item].1 = (self.items[item].1 + 1) % self.faces.len();
    }
}

#[derive(Default)]
pub struct Form {
    pub(super) fields: Vec<Field>,
    pub(super) focus: usize,
}

pub(super) struct Field {
    pub(super) label: &'static str,
    pub(super) kind: FieldKind,
}

pub(super) enum FieldKind {
    Text { area: Box<TextArea<'static>>, rows: u16 },
    Choice { options: Vec<String>, chosen: usize },
    Boxes { boxes: Boxes, cursor: usize },
}

impl Form {
    fn with(mut self, label: &'static str, kind: FieldKind) -> Self {
        self.fields.push(Field { label, kind });
        self
    }

    /// Adds a text field. With one row, it takes no line breaks.
    pub fn text(self, label: &'static str, value: &str, placeholder: &str, rows: u16) -> Self {
        let mut area = TextArea::default();
        area.insert_str(text::plain(value));
        area.set_placeholder_text(placeholder);
        area.set_cursor_line_style(Style::new());
        area.set_wrap_mode(if rows > 1 { WrapMode::WordOrGlyph } else { WrapMode::None });
        self.with(label, FieldKind::Text { area: area.into(), rows })
    }

    pub fn choice(self, label: &'static str, options: Vec<String>, chosen: usize) -> Self {
        self.with(label, FieldKind::Choice { options, chosen })
    }

    /// Adds a list of boxes, unless it has no items.
    pub fn boxes(self, label: &'static str, boxes: impl Into<Boxes>) -> Self {
        let boxes = boxes.into();
        if boxes.items.is_empty() { self } else { self.with(label, FieldKind::Boxes { boxes, cursor: 0 }) }
    }

    /// Replaces the boxes of that label, or puts them above the field labelled `before`, or else last.
    pub fn put_boxes(&mut self, label: &'static str, before: &str, boxes: impl Into<Boxes>) {
        let boxes = boxes.into();
        let focused = self.fields.get(self.focus).map_or("", |field| field.label);
        self.fields.retain(|field| field.label != label);
        if !boxes.items.is_empty() {
            let at = self.fields.iter().position(|field| field.label == before).unwrap_or(self.fields.len());
            self.fields.insert(at, Field { label, kind: FieldKind::Boxes { boxes, cursor: 0 } });
        }
        self.focus_on(focused);
    }

    pub fn focus_on(&mut self, label: &str) {
        self.focus = self.fields.iter().position(|field| field.label == label).unwrap_or(0);
    }

    fn kind(&self, label: &str) -> Option<&FieldKind> {
        self.fields.iter().find(|field| field.label == label).map(|field| &field.kind)
    }

    fn focused(&self) -> Option<&FieldKind> {
        self.fields.get(self.focus).map(|field| &field.kind)
    }

    fn focused_mut(&mut self) -> Option<&mut FieldKind> {
        self.fields.get_mut(self.focus).map(|field| &mut field.kind)
    }

    pub fn typed(&self, label: &str) -> String {
        let Some(FieldKind::Text { area, .. }) = self.kind(label) else { return String::new() };
        area.lines().join("\n").trim().to_owned()
    }

    pub fn chosen(&self, label: &str) -> usize {
        if let Some(FieldKind::Choice { chosen, .. }) = self.kind(label) { *chosen } else { 0 }
    }

    pub fn faces(&self, label: &str) -> Vec<usize> {
        let Some(FieldKind::Boxes { boxes, .. }) = self.kind(label) else { return Vec::new() };
        boxes.items.iter().map(|(_, face)| *face).collect()
    }

    pub fn ticks(&self, label: &str) -> Vec<bool> {
        self.faces(label).into_iter().map(|face| face > 0).collect()
    }

    pub fn has(&self, label: &str) -> bool {
        self.kind(label).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn is_typing(&self) -> bool {
        matches!(self.focused(), Some(FieldKind::Text { .. }))
    }

    /// What is in the focused field, if that has room for several lines.
    pub fn long_text(&self) -> Option<String> {
        let Some(FieldKind::Text { area, rows: 2.. }) = self.focused() else { return None };
        Some(area.lines().join("\n"))
    }

    pub fn is_on(&self, label: &str) -> bool {
        self.fields.get(self.focus).is_some_and(|field| field.label == label)
    }

    /// Whether `action` would do anything.
    pub fn takes(&self, action: Action) -> bool {
        match action {
            Action::Tick => !self.is_empty() && !self.is_typing(),
            Action::NextField => self.fields.len() > 1,
            Action::NewLine | Action::Compose => {
                matches!(self.focused(), Some(FieldKind::Text { rows: 2.., .. }))
            }
            _ => false,
        }
    }

    pub fn replace_text(&mut self, text: &str) {
        if let Some(FieldKind::Text { area, .. }) = self.focused_mut() {
            area.clear();
            area.insert_str(text::plain(text));
        }
    }

    /// Pastes into the focused field, or else into the tallest text field.
    pub fn paste(&mut self, pasted: &str) -> Result<()> {
        let rows = |index: &usize| {
            if let FieldKind::Text { rows, .. } = self.fields[*index].kind { rows } else { 0 }
        };
        let roomiest = (0..self.fields.len()).rev().filter(|index| rows(index) > 0).max_by_key(rows);
        if !self.is_typing() || pasted.trim().contains('\n') {
            self.focus = roomiest.unwrap_or(self.focus);
        }
        let Some(FieldKind::Text { area, rows }) = self.focused_mut() else { return Ok(()) };
        if pasted.len() + area.lines().iter().map(String::len).sum::<usize>() > COMPLAINT_BYTES {
            return Err(Problem::new(format!("A field holds at most {} MiB", COMPLAINT_BYTES >> 20))
                .hint("cut it to what matters"));
        }
        let pasted = text::plain(pasted);
        area.insert_str(if *rows > 1 { pasted } else { pasted.trim_end_matches('\n').replace('\n', " ") });
        Ok(())
    }

    /// Up and down leave a text when they can go no further in it.
    pub fn type_key(&mut self, key: KeyEvent) {
        use crossterm::event::KeyCode::{Down, Enter, Up};
        let Some(FieldKind::Text { area, .. }) = self.focused_mut() else { return };
        let before = area.cursor();
        if key.code != Enter {
            area.input(key);
        }
        match key.code {
            Up if area.cursor() == before => self.act(Action::Up),
            Down if area.cursor() == before => self.act(Action::Down),
            _ => {}
        }
    }

    pub fn act(&mut self, action: Action) {
        let count = self.fields.len();
        let focus = self.focus;
        let Some(kind) = self.focused_mut() else { return };
        match (action, kind) {
            (Action::NewLine, FieldKind::Text { area, rows: 2.. }) => area.insert_newline(),
            (Action::Tick, FieldKind::Boxes { boxes, cursor }) => boxes.turn(*cursor),
            (Action::Tick | Action::Right, FieldKind::Choice { options, chosen }) => {
                *chosen = (*chosen + 1) % options.len()
            }
            (Action::Left, FieldKind::Choice { options, chosen }) => {
                *chosen = (*chosen + options.len() - 1) % options.len()
            }
            (Action::Up, FieldKind::Boxes { cursor: cursor @ 1.., .. }) => *cursor -= 1,
            (Action::Down, FieldKind::Boxes { boxes, cursor }) if *cursor + 1 < boxes.items.len() => {
                *cursor += 1
            }
            (Action::Up, _) => self.focus = focus.saturating_sub(1),
            (Action::Down, _) => self.focus = (focus + 1).min(count - 1),
            (Action::NextField, _) => self.focus = (focus + 1) % count,
            (Action::PreviousField, _) => self.focus = (focus + count - 1) % count,
            _ => {}
        }
    }

    pub fn click(&mut self, field: usize, item: usize) {
        // The form may have changed since the frame that was clicked on.
        self.focus = field.min(self.fields.len().saturating_sub(1));
        match self.focused_mut() {
            Some(FieldKind::Choice { options, chosen }) if item < options.len() => *chosen = item,
            Some(FieldKind::Boxes { boxes, cursor }) if item < boxes.items.len() => {
                *cursor = item;
                boxes.turn(item);
            }
            _ => {}
        }
    }
}
