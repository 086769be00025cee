//! Reads what a coding CLI prints: the reply, its tokens, and whether it really came to an end.

use serde::Deserialize;
use serde_json::Value;

use crate::limits::REPLY_BYTES;
use crate::problem::{Problem, Result};
use crate::record::Answer;
use crate::seat::billing::Tokens;
use crate::seat::draft::{Draft, too_long};
use crate::seat::{Fault, Stream};

/// A reply is printed up to three times, with every piece in an event of its own.
const OUTPUT_BYTES: usize = 32 * REPLY_BYTES;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    Claude,
    Codex,
    Gemini,
    #[default]
    Text,
}

pub struct Transcript<'a> {
    output: Output,
    line: String,
    bytes: usize,
    draft: Draft<'a>,
    /// Replaces what has streamed, which may hold tries that the program itself gave up on.
    last_word: Option<String>,
    pub tokens: Tokens,
    /// Whether the model has written anything.
    pub has_begun: bool,
    pub is_complete: bool,
    pub error: Option<String>,
}

impl<'a> Transcript<'a> {
    pub fn new(output: Output, stream: Stream<'a>) -> Self {
        let (line, bytes, last_word, tokens, has_begun, is_complete, error) = Default::default();
        Self {
            output,
            line,
            bytes,
            draft: Draft::new(stream),
            last_word,
            tokens,
            has_begun,
            is_complete,
            error,
        }
    }

    pub fn hear(&mut self, printed: &str) -> Result<(), Fault> {
        self.bytes += printed.len();
        if self.bytes > OUTPUT_BYTES {
            return Err(Fault::passing(too_long()));
        }
        if self.output == Output::Text {
            return self.write(printed, "");
        }
        for part in printed.split_inclusive('\n') {
            self.line.push_str(part);
            if part.ends_with('\n') {
                self.end_line()?;
            }
        }
        Ok(())
    }

    /// `said` is the end of standard error.
    pub fn end(&mut self, said: &str) -> Result<(), Fault> {
        if self.output != Output::Text {
            return self.end_line();
        }
        // "Token usage: 1,204 input, 35 output"
        let counts = said.rsplit_once("Token usage: ").map_or("", |(_, counts)| counts);
        let count = |unit: &str| counts.split_once(unit)?.0.rsplit(' ').next()?.replace(',', "").parse().ok();
        self.tokens = Tokens { input: count(" input"), output: count(" output"), ..Tokens::default() };
        self.is_complete = true;
        Ok(())
    }

    pub fn answer(self) -> Result<Answer> {
        let streamed = self.draft.finish();
        let Some(last_word) = self.last_word else { return streamed };
        let mut draft = Draft::new(&|_| {});
        draft.reasoning(&streamed.map(|answer| answer.reasoning).unwrap_or_default())?;
        draft.text(&last_word)?;
        draft.finish()
    }

    fn write(&mut self, text: &str, reasoning: &str) -> Result<(), Fault> {
        self.has_begun |= !text.is_empty() || !reasoning.is_empty();
        self.draft.reasoning(reasoning).and_then(|()| self.draft.text(text)).map_err(Fault::passing)
    }

    fn end_line(&mut self) -> Result<(), Fault> {
        let line = std::mem::take(&mut self.line);
        match (serde_json::from_str(&line), self.output) {
            (Ok(event), Output::Claude) => self.claude(&event),
            (Ok(event), Output::Codex) => self.codex(&event),
            (Ok(event), _) => self.gemini(&event),
            (Err(_), Output::Gemini) if line.starts_with('{') => Err(Fault::passing(
                Problem::new("part of the reply is not JSON").hint("try again, or update the program"),
            )),
            // Notices of updates and the like.
            (Err(_), _) => Ok(()),
        }
    }

    fn claude(&mut self, event: &Value) -> Result<(), Fault> {
        let (delta, message) = (&event["event"]["delta"], &event["message"]);
        let stop_reasons = [delta, message, event].map(|holder| text(&holder["stop_reason"]));
        let failed = |cause: &str, hint: &str| Err(Fault::passing(Problem::new(cause).hint(hint)));
        if stop_reasons.contains(&"max_tokens") {
            return failed(
                "the reply was cut at its output limit",
                "give the seat less `effort`, or raise --max-tokens",
            );
        }
        if stop_reasons.contains(&"refusal") {
            return failed("the model refused to answer", "reword the complaint, or use another seat");
        }
        let mut blocks = message["content"].as_array().into_iter().flatten();
        if blocks.any(|block| block["type"] == "tool_result" && block["is_error"] != true) {
            return self.used_a_tool();
        }
        if event["type"] == "result" {
            let count = |name: &str| event["usage"][name].as_u64();
            let (read, written) = (
                count("cache_read_input_tokens").unwrap_or(0),
                count("cache_creation_input_tokens").unwrap_or(0),
            );
            let input = count("input_tokens").map(|new| new.saturating_add(read).saturating_add(written));
            self.tokens =
                Tokens { input, cache_read: read, output: count("output_tokens"), ..Tokens::default() };
            self.is_complete = event["is_error"] != true && !text(&event["subtype"]).starts_with("error");
            match self.is_complete {
                true => self.last_word = event["result"].as_str().map(Into::into),
                false => self.error = Some([&event["result"], &event["errors"][0]].map(text).join(" ")),
            }
        }
        self.write(text(&delta["text"]), text(&delta["thinking"]))
    }

    fn codex(&mut self, event: &Value) -> Result<(), Fault> {
        let item = &event["item"];
        match (text(&event["type"]), text(&item["type"])) {
            (_, "command_execution" | "mcp_tool_call" | "web_search") => return self.used_a_tool(),
            (_, "file_change") if item["status"] == "completed" => return self.used_a_tool(),
            ("item.completed", "reasoning") => self.write("", &format!("{}\n", text(&item["text"])))?,
            ("item.completed", "agent_message") => {
                self.write(&format!("{}\n", text(&item["text"])), "")?;
                self.last_word = Some(text(&item["text"]).into());
            }
            ("turn.completed", _) => {
                self.count(&event["usage"], "cached_input_tokens");
                // An earlier error was one that it got over.
                (self.is_complete, self.error) = (true, None);
            }
            ("turn.failed" | "error", _) => self.fail(event),
            _ => {}
        }
        Ok(())
    }

    fn gemini(&mut self, event: &Value) -> Result<(), Fault> {
        match text(&event["type"]) {
            "message" if event["role"] == "assistant" => self.write(text(&event["content"]), "")?,
            "tool_result" if event["status"] == "success" => return self.used_a_tool(),
            "error" if event["severity"] != "warning" => self.fail(event),
            "result" => {
                self.count(&event["stats"], "cached");
                match event["status"] == "success" {
                    true => self.is_complete = self.error.is_none(),
                    false => self.fail(event),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn count(&mut self, usage: &Value, cached: &str) {
        let input = usage["input_tokens"].as_u64();
        let rest = usage["total_tokens"].as_u64().zip(input).and_then(|(all, input)| all.checked_sub(input));
        let (cache_read, output) =
            (usage[cached].as_u64().unwrap_or(0), usage["output_tokens"].as_u64().max(rest));
        self.tokens = Tokens { input, cache_read, output, ..Tokens::default() };
    }

    fn fail(&mut self, event: &Value) {
        let said = event["error"]["message"].as_str().or(event["message"].as_str()).map(Into::into);
        (self.is_complete, self.error) = (false, said.or(self.error.take()).or(Some(String::new())));
    }

    /// Its tools are meant to be off, so this version cannot be trusted with another turn.
    fn used_a_tool(&mut self) -> Result<(), Fault> {
        self.has_begun = true;
        let problem =
            Problem::new("the program used a tool although its tools are switched off, and was ended");
        Err(Fault::lasting(problem.hint("update it, or use the vendor's API")))
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}
