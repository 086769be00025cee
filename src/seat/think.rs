//! Tells reasoning in `<think>` tags from the answer around it, wherever the chunks are cut.
//!
//! A tag opens reasoning only at the start of a line outside code, so a patch may hold the same letters.

use crate::record::Piece;

const TAGS: [(&str, &str); 2] = [("<think>", "</think>"), ("<thinking>", "</thinking>")];

/// How a line starts that opens code, and how the line that closes it does.
const CODE: [(&str, &str); 4] = [("````", "````"), ("```", "```"), ("~~~", "~~~"), ("<<<<<", ">>>>>")];

#[derive(Default)]
pub struct Splitter {
    pub answer: String,
    pub reasoning: String,
    /// What may yet turn out to be a tag.
    held: String,
    /// Inside reasoning, the tag that ends it.
    closing_tag: Option<&'static str>,
    /// Inside code, the start of the line that ends it.
    closing_line: Option<&'static str>,
    line_start: usize,
    answer_shown: usize,
    reasoning_shown: usize,
}

impl Splitter {
    pub fn push(&mut self, text: &str) {
        for c in text.chars() {
            match self.closing_tag {
                Some(tag) => self.in_reasoning(c, tag),
                None => self.in_answer(c),
            }
        }
    }

    /// What has been added since the last call.
    pub fn fresh(&mut self) -> impl Iterator<Item = Piece> + use<> {
        let since = |all: &str, shown: &mut usize| {
            Some(all[std::mem::replace(shown, all.len())..].to_owned()).filter(|new| !new.is_empty())
        };
        let reasoning = since(&self.reasoning, &mut self.reasoning_shown).map(Piece::Reasoning);
        reasoning.into_iter().chain(since(&self.answer, &mut self.answer_shown).map(Piece::Answer))
    }

    /// What was held back is no tag after all.
    pub fn flush(&mut self) {
        let held = std::mem::take(&mut self.held);
        if self.closing_tag.is_some() { &mut self.reasoning } else { &mut self.answer }.push_str(&held);
    }

    fn in_reasoning(&mut self, c: char, tag: &str) {
        if c == '<' {
            self.flush();
        }
        self.held.push(c);
        if self.held.eq_ignore_ascii_case(tag) {
            self.held.clear();
            self.closing_tag = None;
        } else if !begins(tag, &self.held) {
            self.flush();
        }
    }

    fn in_answer(&mut self, c: char) {
        if self.answer.is_empty() && self.held.is_empty() && (c.is_whitespace() || c == '\u{feff}') {
            return;
        }
        self.held.push(c);
        if self.closing_line.is_none() && self.line_start == self.answer.len() && self.takes_tag() {
            return;
        }
        self.flush();
        if c == '\n' {
            self.end_line();
        }
    }

    /// Whether what is held is a tag, which is then acted on, or the start of one.
    fn takes_tag(&mut self) -> bool {
        for (opening, closing) in TAGS {
            if self.held.eq_ignore_ascii_case(opening) {
                self.closing_tag = Some(closing);
            } else if self.held.eq_ignore_ascii_case(closing) && self.reasoning.is_empty() {
                // Some chat templates put the opening tag in the prompt. What was shown cannot be taken
                // back, but the finished answer is rid of it.
                self.reasoning = std::mem::take(&mut self.answer);
                (self.line_start, self.answer_shown) = (0, 0);
            } else {
                continue;
            }
            self.held.clear();
            return true;
        }
        TAGS.iter().any(|(opening, closing)| begins(opening, &self.held) || begins(closing, &self.held))
    }

    fn end_line(&mut self) {
        let line = self.answer[self.line_start..].trim_start();
        self.closing_line = match self.closing_line {
            Some(closing) => Some(closing).filter(|closing| !line.starts_with(closing)),
            None => CODE.iter().find(|(opening, _)| line.starts_with(opening)).map(|&(_, closing)| closing),
        };
        self.line_start = self.answer.len();
    }
}

fn begins(tag: &str, held: &str) -> bool {
    held.len() < tag.len() && tag[..held.len()].eq_ignore_ascii_case(held)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Splitter;
    use crate::seat::tests::seeded;

    fn split<'a>(chunks: impl IntoIterator<Item = &'a str>) -> (String, String) {
        let mut splitter = Splitter::default();
        chunks.into_iter().for_each(|chunk| splitter.push(chunk));
        splitter.flush();
        (splitter.reasoning, splitter.answer)
    }

    #[test]
    fn reasoning_is_taken_out() {
        for (reply, reasoning, answer) in [
            ("\u{feff}\r\n <think>a < b <</think>\r\nyes", "a < b <", "yes"),
            ("<THINKING>a</think></Thinking><think>b</think>c", "a</think>b", "c"),
            ("So:\n```\nx\n```\n<think>```\n</think>then", "```\n", "So:\n```\nx\n```\nthen"),
            ("opened in the prompt\n</think>\n\nyes", "opened in the prompt\n", "yes"),
            ("<think>never closed</thi", "never closed</thi", ""),
        ] {
            assert_eq!(split([reply]), (reasoning.into(), answer.into()));
        }
    }

    #[test]
    fn the_same_letters_in_prose_or_code_stay() {
        for reply in [
            "It drops the <think> tag and the </think> tag.",
            "a.txt\n<<<<<<< SEARCH\n<think>\n=======\n</think>\n>>>>>>> REPLACE\n",
            "````md\n```\n<think>\n```\n</think>\n````\n",
            "@@ -1 +1 @@\n <think>\n-</think>\n+<think>\n",
            "<thi\n<é\n<",
        ] {
            assert_eq!(split([reply]), (String::new(), reply.into()));
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_reasoning_is_parted_from_any_answer_at_any_cut(
            reasoning in "(<|</|</think|<think>|é|\n|```| ){0,12}",
            answer in "x(<|<thin|é|\n|```| <think>){0,12}",
            cut in 0..200usize,
        ) {
            let reply = format!("<think>{reasoning}</think>{answer}");
            let (head, tail) = reply.split_at(reply.floor_char_boundary(cut % reply.len()));
            prop_assert_eq!(split([head, tail]), (reasoning, answer));
        }
    }
}
