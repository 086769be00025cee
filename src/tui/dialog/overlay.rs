//! Draws a dialog over the panes.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Modifier;
use ratatui::widgets::{Clear, Widget};

use super::state::{Dialog, DialogKind};
use super::{pages, questions, start_view};
use crate::tui::actions::Action;
use crate::tui::view::pane::{self, Titles};
use crate::tui::view::{Canvas, bars, take_bottom};

pub fn draw(canvas: &mut Canvas, dialog: &mut Dialog, screen: Rect) {
    let mut keys = dialog.offered();
    let app = canvas.app;
    let Dialog { kind, form, pager, page } = dialog;
    if let DialogKind::Start(start) = kind {
        return start_view::draw(canvas, start, form, screen);
    }
    let ticks = form.ticks(questions::HUNKS);
    page.refresh((app.timeline.revision, ticks.clone()), &app.renderer, || pages::page(app, kind, &ticks));
    for position in screen.positions() {
        canvas.buffer[position]
            .set_style(app.renderer.theme.get("behind").remove_modifier(Modifier::BOLD | Modifier::REVERSED));
    }
    let width = kind.width().min(screen.width);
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
    let left = vec![app.renderer.span("strong", pages::title(app, kind))];
    let mut inner = canvas.frame(Titles { left, ..Titles::default() }, true, area);
    form.draw(canvas, take_bottom(&mut inner, form.height()));
    take_bottom(&mut inner, gap);
    let through = pager.draw(&page.paras, inner, canvas.buffer);
    canvas.thumb(through, inner);
    // The bottom bar is far from a small dialog, and does not know when its page overflows.
    keys.retain(|(action, _)| height < screen.height && !matches!(action, Action::Compose | Action::NewLine));
    if through.is_some_and(|through| through < 1.0) {
        keys.push((Action::PageDown, "more"));
    }
    if let Some(edge) = area.inner(Margin::new(1, 0)).rows().next_back() {
        bars::keys(canvas, &keys, edge);
    }
}
