//! A model outside any debate, which grades or writes. Its grades are opinions, and are labelled as its own.

use std::collections::BTreeMap;

use serde_json::json;

use crate::config::{Folders, Settings};
use crate::problem::Result;
use crate::prompt::{Prompt, Templates};
use crate::record::Role;
use crate::seat::Participant;
use crate::text;

const TEXT_BYTES: usize = 36_000;
/// A token is about three bytes, so this fills two thirds of the room that the prompt has.
const BYTES_PER_TOKEN_OF_ROOM: usize = 2;

pub type Grades = BTreeMap<String, u8>;

pub struct Grader {
    pub seat: Participant,
    templates: Templates,
}

impl Grader {
    pub fn new(spec: &str, settings: &Settings, folders: &Folders) -> Result<Self> {
        Ok(Self { seat: Participant::named(spec, settings)?, templates: Templates::load(&folders.config)? })
    }

    /// The reply to `template`, which is given `texts` cut to fit. `None` if this one request failed.
    pub async fn ask(&self, template: &str, texts: &[(&str, &str)]) -> Result<Option<String>> {
        let room =
            self.seat.prompt_room().await.map_or(TEXT_BYTES, |tokens| tokens * BYTES_PER_TOKEN_OF_ROOM);
        let share = room.min(TEXT_BYTES) / texts.iter().filter(|(_, words)| words.len() > 200).count().max(1);
        let facts =
            texts.iter().map(|(name, words)| (name.to_string(), json!(text::head_and_tail(words, share))));
        let messages = vec![self.templates.text(template, &facts.collect())?];
        let system = self.templates.text("system.md", &json!({}))?;
        let prompt = Prompt { role: Role::Judge, system, messages, shared: 0, draw: 0, wants_variety: false };
        match self.seat.reply_to(&prompt, &|_| {}).await.answer {
            Ok(answer) => Ok(Some(answer.text)),
            Err(fault) if fault.lasting => Err(fault.problem),
            Err(_) => Ok(None),
        }
    }

    /// Asks for grades. The result is `None` unless the reply has a grade for each of `criteria`.
    pub async fn grade(
        &self,
        template: &str,
        texts: &[(&str, &str)],
        criteria: &[&str],
    ) -> Result<Option<Grades>> {
        let reply = self.ask(template, texts).await?.unwrap_or_default();
        let grade = |criterion: &&str| {
            let found = text::pattern(&format!(r#"(?i)\b{criterion}["'*]*\s*[:=][\s"*]*([1-5])\b"#));
            Some((criterion.to_string(), found.captures_iter(&reply).last()?[1].parse().ok()?))
        };
        Ok(criteria.iter().map(grade).collect())
    }
}
