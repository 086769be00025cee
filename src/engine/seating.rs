//! Seats the debate twice: at once, for the user to see, and again when the case says more.

use super::protocol::Protocol;
use super::sink::EventSink;
use super::spec::DebateSpec;
use crate::problem::{Problem, Result};
use crate::prompt::Case;
use crate::record::{Event, Opening, Part, Rating, Role, Terms};
use crate::seat::{self, Casting, Panel, Participant};

pub struct Seating<'a> {
    pub spec: &'a DebateSpec,
    /// A review has no protocol to cast its seats.
    pub protocol: Option<&'a dyn Protocol>,
    pub sink: &'a EventSink,
}

impl Seating<'_> {
    pub async fn before_case(&self) -> Result<Panel> {
        let settings = &self.spec.settings;
        if settings.rounds == 0 {
            return Ok(Panel::default());
        }
        let mut panel = self.cast(Panel::assemble(settings).await?, None, &[])?;
        if !settings.routes.is_empty() {
            panel.notices.clear();
        }
        Ok(panel)
    }

    pub async fn for_case(&self, mut panel: Panel, case: &Case) -> Result<Vec<Participant>> {
        let settings = &self.spec.settings;
        let sink = self.sink;
        let Some(opening) = sink.read(|record| record.opening.clone()).filter(|_| !panel.seats.is_empty())
        else {
            return Ok(Vec::new());
        };
        let mut routed = None;
        if !settings.routes.is_empty() {
            let (routes_settings, routes_panel) = Panel::route(settings, case).await?;
            routed = Some(routes_settings);
            panel = routes_panel;
        }
        let panel = self.cast(panel, Some(case), &self.ratings())?;
        let seats: Vec<_> = panel.seats.iter().map(|seat| seat.info.clone()).collect();
        if let Some(routed) = routed {
            let terms = Terms { seats: routed.seats, judge: routed.judge, ..opening.terms.clone() };
            sink.emit(Event::Opened(Opening { seats: seats.clone(), terms, ..opening }));
        }
        if sink.read(|record| record.seats() != seats || record.dropped != panel.dropped) {
            sink.emit(Event::Seated { seats, dropped: panel.dropped });
        }
        let is_new = |text: &String| sink.read(|record| !record.notices.contains(&sink.secrets.mask(text)));
        panel.notices.into_iter().filter(is_new).for_each(|text| sink.notice(text));
        Ok(panel.seats)
    }

    /// A debate that goes on keeps the ratings that it began with, so that it takes the same path.
    fn ratings(&self) -> Vec<Rating> {
        let Self { spec, sink, .. } = self;
        if spec.is_fresh() && spec.settings.ratings {
            let ratings = sink.or_notice(sink.read(|record| spec.history.ratings.for_case(record)));
            if !ratings.is_empty() {
                sink.emit(Event::Rated { ratings });
            }
        }
        sink.read(|record| record.ratings.clone())
    }

    fn cast(&self, panel: Panel, case: Option<&Case>, ratings: &[Rating]) -> Result<Panel> {
        let languages = case.map(Case::languages).unwrap_or_default();
        let parts = |debaters| {
            let mut parts =
                self.protocol.map(|protocol| protocol.parts(debaters, &languages)).unwrap_or_default();
            let lacks_skeptic = parts.iter().all(|part| !part.roles().contains(&Role::Skeptic));
            // Someone has to write the test that shows the bug.
            if case.is_some_and(|case| case.nothing_fails) && !parts.is_empty() && lacks_skeptic {
                parts.push(Part::Critic);
            }
            parts
        };
        let panel = panel.recast(&Casting { parts: &parts, ratings })?;
        seat::secrets(&panel.seats).iter().for_each(|secret| self.sink.secrets.learn(secret));
        if !self.spec.is_attended && panel.seats.iter().any(|seat| seat.abilities().needs_user) {
            return Err(Problem::new("the `human` seat needs the screen")
                .hint("use `rdebate` in a terminal, without `run`"));
        }
        Ok(panel)
    }
}
