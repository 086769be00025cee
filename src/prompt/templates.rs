//! Renders a turn as a prompt. The wording is all in prompts/.

use std::path::Path;

use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;
use serde_json::{Value, json};

use super::trim::decoded;
use super::vars::TemplateVars;
use super::{Feedback, Prompt, Task, Turn};
use crate::limits::PROMPT_TOKENS;
use crate::problem::{Attempt, Problem, Result};
use crate::text;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

/// Code takes more tokens than prose; this errs on the safe side.
const BYTES_PER_TOKEN: usize = 3;
/// A model with less room than this is given the shortest instructions.
const SMALL_ROOM: usize = 8000;
const SMALLEST_SHARE: usize = 1000;

pub struct Templates(Environment<'static>);

impl Templates {
    /// The templates that come with rdebate, whatever the user has replaced.
    pub fn built_in() -> Self {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.expect("the default delimiters"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_filter("quote", quote);
        environment.add_filter("inline", inline);
        environment.add_filter("counted", text::counted);
        let mut templates = Self(environment);
        for file in BUILT_IN.files() {
            templates.add(file.path(), file.contents()).expect("a valid built-in template");
        }
        templates
    }

    /// A file in the `prompts` folder of `config` replaces the built-in one of its name.
    pub fn load(config: &Path) -> Result<Self> {
        let mut templates = Self::built_in();
        for file in BUILT_IN.files() {
            let own = config.join("prompts").join(file.path());
            if own.exists() {
                let source = std::fs::read(&own).cannot(|| format!("read {}", own.display()))?;
                templates.add(file.path(), &source)?;
            }
        }
        Ok(templates)
    }

    fn add(&mut self, name: &Path, source: &[u8]) -> Result<()> {
        self.0.add_template_owned(name.display().to_string(), decoded(source)).map_err(mistake)
    }

    /// `room` is how many tokens the seat can take. Whatever is left out to fit is marked.
    pub fn render(&self, turn: &Turn, room: Option<usize>) -> Result<Prompt> {
        let template = match turn.task {
            Task::Propose => "propose.md",
            Task::Answer { .. } => "answer.md",
            Task::Attack { .. } if turn.exposes() => "expose.md",
            Task::Attack { .. } => "attack.md",
            Task::Rule { .. } => "rule.md",
            Task::RuleOnAll(_) => "rule_on_all.md",
            Task::Rank { .. } => "rank.md",
            Task::Advise { .. } => "advise.md",
            Task::Plan { .. } => "plan.md",
            Task::Write { .. } => "write.md",
            Task::Check { .. } => "check.md",
        };
        let system = self.text("system.md", &json!({}))?;
        let whole =
            room.map_or(usize::MAX, |room| room.saturating_mul(BYTES_PER_TOKEN)).saturating_sub(system.len());
        // A third is kept for look-ups and further tries.
        let first_limit = (whole / 3 * 2).min(PROMPT_TOKENS * BYTES_PER_TOKEN);
        let mut vars = TemplateVars {
            turn,
            bytes: first_limit,
            share_bytes: share_bytes(room),
            is_small: room.is_some_and(|room| room < SMALL_ROOM),
        };
        let mut first = self.text(template, &vars.all())?;
        while first.len() > first_limit && vars.bytes > SMALLEST_SHARE {
            vars.bytes = vars.bytes * 3 / 4;
            first = self.text(template, &vars.all())?;
        }
        let share =
            (whole.saturating_sub(first.len()) / (2 * turn.exchanges.len()).max(1)).max(SMALLEST_SHARE / 4);
        let case = self.text("case.md", &vars.all())?;
        let shared = if first.starts_with(&case) { case.len() } else { 0 };
        let mut messages = vec![first];
        for (reply, feedback) in &turn.exchanges {
            let told = match feedback {
                Feedback::Refused(reason) => {
                    let reason = text::head_and_tail(reason, share);
                    self.text("refused.md", &json!({ "reason": reason, "tools": turn.options.has_tools }))
                }
                Feedback::Looked(looks) => {
                    let fit = |(look, result): &(String, String)| {
                        json!([look, text::head_and_tail(result, share / looks.len())])
                    };
                    self.text("looked.md", &json!({ "looks": looks.iter().map(fit).collect::<Vec<_>>() }))
                }
            };
            messages.extend([text::head_and_tail(reply, share.min(first_limit)), told?]);
        }
        let wants_variety =
            turn.earlier_draws > 0 || matches!(turn.exchanges.last(), Some((_, Feedback::Refused(_))));
        Ok(Prompt { role: turn.task.role(), system, messages, shared, draw: turn.draw, wants_variety })
    }

    /// Renders a template, without white space around it.
    pub fn text(&self, template: &str, vars: &Value) -> Result<String> {
        Ok(self.exact(template, vars)?.trim().to_owned())
    }

    /// Renders a variant of an enum that is tagged with `kind` and has its fields in `subject`. The template is
    /// given `kind` and each field. Only the last line end is dropped, since the text may end in a file's lines.
    pub(super) fn message(&self, template: &str, variant: &impl Serialize) -> Result<String> {
        let tagged = json!(variant);
        let mut vars = tagged["subject"].as_object().cloned().unwrap_or_default();
        vars.insert("kind".into(), tagged["kind"].clone());
        let mut words = self.exact(template, &vars.into())?;
        if words.ends_with('\n') {
            words.pop();
        }
        Ok(words)
    }

    pub(super) fn exact(&self, template: &str, vars: &Value) -> Result<String> {
        self.0.get_template(template).and_then(|template| template.render(Serde(vars))).map_err(mistake)
    }
}

/// How much of the source of a change one turn shows to a seat that can take `room` tokens: half of its first prompt.
pub fn share_bytes(room: Option<usize>) -> usize {
    let tokens = room.map_or(PROMPT_TOKENS, |room| PROMPT_TOKENS.min(room / 3 * 2));
    (tokens * BYTES_PER_TOKEN / 2).max(SMALLEST_SHARE)
}

fn mistake(error: minijinja::Error) -> Problem {
    Problem::new(format!("a prompt template is wrong: {error}"))
        .hint("mend or remove that file in the `prompts` folder beside your config.toml")
}

/// One more backtick than any run in `text`, so that nothing in it can end the quotation.
fn fence(text: &str, shortest: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(shortest, usize::max))
}

pub fn quote(text: &str, language: Option<&str>) -> String {
    let fence = fence(text, 3);
    format!("{fence}{}\n{}\n{fence}", language.unwrap_or_default(), text.trim_end().trim_start_matches('\n'))
}

pub fn inline(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.is_empty() || text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text.replace(['\n', '\r'], " "))
}
