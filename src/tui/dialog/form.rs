//! Fields to type in, choose from and tick.

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::Widget;
use ratatui_textarea::{TextArea, WrapMode};

use crate::limits::COMPLAINT_BYTES;
use crate::problem::{Problem, Result};
use crate::text;
use crate::tui::actions::Action;
use crate::tui::view::{Canvas, Spot, take_top};

/// A list of things that each go round a few states.
pub struct Boxes {
    /// Each with the index of its face.
    pub items: Vec<(String, usize)>,
    pub faces: &'static [&'static str],
    /// More items than this scroll.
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
    fields: Vec<Field>,
    focus: usize,
}

struct Field {
    label: &'static str,
    kind: Kind,
}

enum Kind {
    Text { area: Box<TextArea<'static>>, rows: u16 },
    Choice { options: Vec<String>, chosen: usize },
    Boxes { boxes: Boxes, cursor: usize },
}

impl Form {
    fn with(mut self, label: &'static str, kind: Kind) -> Self {
        self.fields.push(Field { label, kind });
        self
    }

    /// With one row, it takes no line breaks.
    pub fn text(self, label: &'static str, value: &str, placeholder: &str, rows: u16) -> Self {
        let mut area = TextArea::default();
        area.insert_str(text::plain(value));
        area.set_placeholder_text(placeholder);
        area.set_cursor_line_style(Style::new());
        area.set_wrap_mode(if rows > 1 { WrapMode::WordOrGlyph } else { WrapMode::None });
        self.with(label, Kind::Text { area: area.into(), rows })
    }

    pub fn choice(self, label: &'static str, options: Vec<String>, chosen: usize) -> Self {
        self.with(label, Kind::Choice { options, chosen })
    }

    /// With no items, there is no field.
    pub fn boxes(self, label: &'static str, boxes: impl Into<Boxes>) -> Self {
        let boxes = boxes.into();
        if boxes.items.is_empty() { self } else { self.with(label, Kind::Boxes { boxes, cursor: 0 }) }
    }

    /// Replaces the boxes of that label, or puts them above the field labelled `before`, or else last.
    pub fn put_boxes(&mut self, label: &'static str, before: &str, boxes: impl Into<Boxes>) {
        let boxes = boxes.into();
        let focused = self.fields.get(self.focus).map_or("", |field| field.label);
        self.fields.retain(|field| field.label != label);
        if !boxes.items.is_empty() {
            let at = self.fields.iter().position(|field| field.label == before).unwrap_or(self.fields.len());
            self.fields.insert(at, Field { label, kind: Kind::Boxes { boxes, cursor: 0 } });
        }
        self.focus_on(focused);
    }

    pub fn focus_on(&mut self, label: &str) {
        self.focus = self.fields.iter().position(|field| field.label == label).unwrap_or(0);
    }

    fn kind(&self, label: &str) -> Option<&Kind> {
        self.fields.iter().find(|field| field.label == label).map(|field| &field.kind)
    }

    fn focused(&self) -> Option<&Kind> {
        self.fields.get(self.focus).map(|field| &field.kind)
    }

    fn focused_mut(&mut self) -> Option<&mut Kind> {
        self.fields.get_mut(self.focus).map(|field| &mut field.kind)
    }

    pub fn typed(&self, label: &str) -> String {
        let Some(Kind::Text { area, .. }) = self.kind(label) else { return String::new() };
        area.lines().join("\n").trim().to_owned()
    }

    pub fn chosen(&self, label: &str) -> usize {
        if let Some(Kind::Choice { chosen, .. }) = self.kind(label) { *chosen } else { 0 }
    }

    pub fn faces(&self, label: &str) -> Vec<usize> {
        let Some(Kind::Boxes { boxes, .. }) = self.kind(label) else { return Vec::new() };
        boxes.items.iter().map(|(_, face)| *face).collect()
    }

    pub fn ticks(&self, label: &str) -> Vec<bool> {
        self.faces(label).into_iter().map(|face| face > 0).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn is_typing(&self) -> bool {
        matches!(self.focused(), Some(Kind::Text { .. }))
    }

    /// What is in the focused field, if that has room for several lines.
    pub fn long_text(&self) -> Option<String> {
        let Some(Kind::Text { area, rows: 2.. }) = self.focused() else { return None };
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
            Action::NewLine | Action::Compose => matches!(self.focused(), Some(Kind::Text { rows: 2.., .. })),
            _ => false,
        }
    }

    pub fn replace_text(&mut self, text: &str) {
        if let Some(Kind::Text { area, .. }) = self.focused_mut() {
            area.clear();
            area.insert_str(text::plain(text));
        }
    }

    /// Into the focused field, or else the roomiest.
    pub fn paste(&mut self, pasted: &str) -> Result<()> {
        let rows =
            |index: &usize| if let Kind::Text { rows, .. } = self.fields[*index].kind { rows } else { 0 };
        let roomiest = (0..self.fields.len()).rev().filter(|index| rows(index) > 0).max_by_key(rows);
        if !self.is_typing() || pasted.trim().contains('\n') {
            self.focus = roomiest.unwrap_or(self.focus);
        }
        let Some(Kind::Text { area, rows }) = self.focused_mut() else { return Ok(()) };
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
        let Some(Kind::Text { area, .. }) = self.focused_mut() else { return };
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
        let (count, focus) = (self.fields.len(), self.focus);
        let Some(kind) = self.focused_mut() else { return };
        match (action, kind) {
            (Action::NewLine, Kind::Text { area, rows: 2.. }) => area.insert_newline(),
            (Action::Tick, Kind::Boxes { boxes, cursor }) => boxes.turn(*cursor),
            (Action::Tick | Action::Right, Kind::Choice { options, chosen }) => {
                *chosen = (*chosen + 1) % options.len()
            }
            (Action::Left, Kind::Choice { options, chosen }) => {
                *chosen = (*chosen + options.len() - 1) % options.len()
            }
            (Action::Up, Kind::Boxes { cursor: cursor @ 1.., .. }) => *cursor -= 1,
            (Action::Down, Kind::Boxes { boxes, cursor }) if *cursor + 1 < boxes.items.len() => *cursor += 1,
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
            Some(Kind::Choice { options, chosen }) if item < options.len() => *chosen = item,
            Some(Kind::Boxes { boxes, cursor }) if item < boxes.items.len() => {
                *cursor = item;
                boxes.turn(item);
            }
            _ => {}
        }
    }

    pub fn height(&self) -> u16 {
        self.fields.iter().map(Field::height).sum()
    }

    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let label_width =
            self.fields.iter().map(|field| field.label.len() as u16 + 4).max().unwrap_or(0).min(area.width);
        // With too little room, fields above the focused one make way.
        let needed = |first: &usize| self.fields[*first..=self.focus].iter().map(Field::height).sum::<u16>();
        let first = (0..self.focus).find(|first| needed(first) <= area.height).unwrap_or(self.focus);
        for (index, field) in self.fields.iter_mut().enumerate().skip(first) {
            let (ink, is_focused) = (&canvas.app.ink, index == self.focus);
            let rows = take_top(&mut area, field.height());
            let label = if is_focused {
                ink.span("key", format!("▸ {}", field.label))
            } else {
                ink.span("muted", format!("  {}", field.label))
            };
            canvas.line([label], rows);
            field.kind.draw(
                canvas,
                index,
                is_focused,
                Rect { x: rows.x + label_width, width: rows.width - label_width, ..rows },
            );
        }
    }
}

impl Field {
    fn height(&self) -> u16 {
        match &self.kind {
            Kind::Text { rows, .. } => *rows,
            Kind::Choice { .. } => 1,
            Kind::Boxes { boxes, .. } => boxes.items.len().min(boxes.rows) as u16,
        }
    }
}

impl Kind {
    fn draw(&mut self, canvas: &mut Canvas, field: usize, is_focused: bool, mut place: Rect) {
        let ink = &canvas.app.ink;
        if place.is_empty() {
            return;
        }
        match self {
            Self::Text { area, .. } => {
                canvas.buffer.set_style(place, ink.theme.get("field"));
                area.set_placeholder_style(ink.theme.get("muted"));
                area.set_cursor_style(if is_focused { ink.theme.get("cursor") } else { Style::new() });
                area.render(place, canvas.buffer);
                canvas.view.spots.push((place, Spot::Field(field, 0)));
            }
            Self::Choice { options, chosen } => {
                // With too little room, options before the chosen one make way.
                let needed =
                    |first: &usize| options[*first..=*chosen].iter().map(|it| it.len() + 4).sum::<usize>();
                let first = (0..*chosen).find(|first| needed(first) <= place.width.into()).unwrap_or(*chosen);
                for (item, option) in options.iter().enumerate().skip(first) {
                    let (style, mark) = if item == *chosen {
                        (if is_focused { "key" } else { "strong" }, '●')
                    } else {
                        ("muted", '○')
                    };
                    let span = ink.span(style, format!("{mark} {option}  "));
                    if item > *chosen
                        && span.width() - 2 + usize::from(item + 1 < options.len()) * 3 > place.width.into()
                    {
                        ink.span("muted", "…").render(place, canvas.buffer);
                        break;
                    }
                    let own = Rect { width: (span.width() as u16).min(place.width), ..place };
                    span.render(own, canvas.buffer);
                    canvas.view.spots.push((own, Spot::Field(field, item)));
                    (place.x, place.width) = (own.right(), place.width - own.width);
                }
            }
            Self::Boxes { boxes: Boxes { items, faces, .. }, cursor } => {
                let first = (*cursor + 1).saturating_sub(place.height.into());
                for ((item, (name, face)), row) in items.iter().enumerate().skip(first).zip(place.rows()) {
                    let style = if is_focused && item == *cursor { "badge" } else { "accent" };
                    let mut spans = vec![ink.span(style, faces[*face]), ink.span("", format!(" {name}"))];
                    if row.bottom() == place.bottom() && item + 1 < items.len() {
                        spans.push(ink.span("muted", format!("  ↓ {} more", items.len() - item - 1)));
                    }
                    canvas.line(spans, row);
                    canvas.view.spots.push((row, Spot::Field(field, item)));
                }
            }
        }
    }
}
