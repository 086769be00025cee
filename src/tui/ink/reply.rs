//! A seat's reply, whole or still streaming, as styled paragraphs.
//!
//! Fences and edits are cut out first, because Markdown would read an edit's markers as a heading and a quote.

use serde_json::{Map, Value};

use super::diff::{Side, changed_words, code_line, gutter};
use super::{Flow, Ink, Para, markdown};
use crate::text;

/// The middle of a longer reply is left out.
const SHOWN_REPLY_BYTES: usize = 128 * 1024;

enum Part<'a> {
    Prose(Vec<&'a str>),
    Code { language: &'a str, lines: Vec<&'a str> },
    Edit { path: &'a str, old: Vec<&'a str>, new: Option<Vec<&'a str>> },
}

/// The closing `json` block is left out, since the end of the turn says what it held.
pub fn paras(ink: &Ink, reply: &str, streaming: bool) -> Vec<Para> {
    render(ink, reply, streaming, |_| true)
}

/// The edits of a reply that is still streaming.
pub fn edits(ink: &Ink, reply: &str) -> Vec<Para> {
    render(ink, reply, true, |part| {
        matches!(part, Part::Edit { .. } | Part::Code { language: "diff" | "patch", .. })
    })
}

/// Where a growing reply can be cut so that what is before the cut need never be laid out again.
pub fn settled(reply: &str) -> Option<usize> {
    let parts = parts(reply);
    let prose =
        parts.iter().filter_map(|part| if let Part::Prose(lines) = part { Some(lines) } else { None });
    // The last line of prose may be the path of an edit.
    let line =
        prose.flat_map(|lines| &lines[..lines.len().saturating_sub(1)]).rfind(|line| line.contains(' '))?;
    Some(line.as_ptr().addr() - reply.as_ptr().addr()).filter(|cut| *cut > 0)
}

fn render(ink: &Ink, reply: &str, streaming: bool, is_wanted: fn(&Part) -> bool) -> Vec<Para> {
    let reply = text::head_and_tail(reply, SHOWN_REPLY_BYTES);
    let mut parts = parts(&reply);
    let is_json =
        |part: &Part| matches!(part, Part::Code { language, .. } if language.eq_ignore_ascii_case("json"));
    if let Some(at) = parts.iter().rposition(is_json)
        && let Part::Code { lines, .. } = &parts[at]
    {
        let closes =
            |block: &Map<_, _>| ["move", "claim", "ruling"].iter().any(|key| block.contains_key(*key));
        let closing = serde_json::from_str::<Map<String, Value>>(&lines.join("\n")).ok().filter(closes);
        if closing.is_some() || (streaming && at + 1 == parts.len()) {
            parts.remove(at);
        }
    }
    let mut paras = Vec::new();
    for (index, part) in parts.iter().enumerate().filter(|(_, part)| is_wanted(part)) {
        let growing = streaming && index + 1 == parts.len() && !reply.ends_with('\n');
        // A half-written line would be highlighted again for every token.
        let tokens = |language, lines: &[&str]| {
            ink.highlighter.tokens(language, &lines[..lines.len().saturating_sub(growing.into())])
        };
        match part {
            Part::Prose(lines) => paras.extend(markdown::paras(ink, &lines.join("\n"))),
            Part::Code { language: "look", .. } if !streaming => {}
            Part::Code { language: "diff" | "patch", lines } => {
                paras.extend(lines.iter().map(|line| diff_line(ink, line)))
            }
            Part::Code { language, lines } => {
                let tokens = tokens(language, lines);
                let line = |(at, line): (usize, &&str)| code_line(ink, line, Side::Same, tokens.get(at), &[]);
                paras.extend(
                    lines.iter().enumerate().map(line).map(|para| para.after([ink.span("border", "▏ ")])),
                );
            }
            Part::Edit { path, old, new } => {
                paras.push(
                    Para::new([ink.span("diff.file", path)])
                        .after([ink.span("muted", "± ")])
                        .flow(Flow::Clip),
                );
                let new = new.as_deref().unwrap_or_default();
                let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
                let ends = old[head..].iter().rev().zip(new[head..].iter().rev());
                let tail = ends.take_while(|(old, new)| old == new).count();
                let (removed, added) = (head..old.len() - tail, head..new.len() - tail);
                let [old_words, new_words] = changed_words(&old[removed.clone()], &new[added.clone()]);
                let (old_tokens, new_tokens) = (tokens(path, old), tokens(path, new));
                for (lines, tokens, range, side, words) in [
                    (new, &new_tokens, 0..head, Side::Same, &Vec::new()),
                    (old, &old_tokens, removed, Side::Removed, &old_words),
                    (new, &new_tokens, added.clone(), Side::Added, &new_words),
                    (new, &new_tokens, added.end..new.len(), Side::Same, &Vec::new()),
                ] {
                    for (offset, at) in range.enumerate() {
                        let words = words.get(offset).map_or(&[][..], |words| words);
                        paras.push(
                            code_line(ink, lines[at], side, tokens.get(at), words)
                                .after(gutter(ink, "", side)),
                        );
                    }
                }
            }
        }
    }
    paras
}

fn diff_line(ink: &Ink, line: &str) -> Para {
    if ["+++ ", "--- ", "@@", "diff "].iter().any(|start| line.starts_with(start)) {
        return Para::new([ink.span("diff.hunk", line)]).flow(Flow::Clip);
    }
    let signs = [('+', Side::Added), ('-', Side::Removed), (' ', Side::Same)];
    let signed = signs.iter().find_map(|(sign, side)| Some((line.strip_prefix(*sign)?, *side)));
    let (code, side) = signed.unwrap_or((line, Side::Same));
    code_line(ink, code, side, None, &[]).after(gutter(ink, "", side))
}

fn parts(reply: &str) -> Vec<Part<'_>> {
    let mut parts = vec![Part::Prose(Vec::new())];
    let (mut fence, mut path, mut last_word) = (0, "", "");
    for line in reply.lines() {
        let bare = line.trim();
        let ticks = bare.len() - bare.trim_start_matches('`').len();
        let next = match parts.last_mut() {
            Some(Part::Edit { .. }) if bare.starts_with(">>>>>") => Part::Prose(Vec::new()),
            Some(Part::Edit { new: new @ None, .. }) if bare.starts_with("=====") => {
                *new = Some(Vec::new());
                continue;
            }
            Some(Part::Edit { new: Some(lines), .. } | Part::Edit { old: lines, .. }) => {
                lines.push(line);
                continue;
            }
            _ if bare.starts_with("<<<<<") && bare.to_uppercase().ends_with("SEARCH") => {
                if !last_word.is_empty() {
                    path = std::mem::take(&mut last_word).trim_matches(['`', '*', ':']);
                    parts.iter_mut().rev().find_map(|part| part.text()?.pop());
                }
                Part::Edit { path, old: Vec::new(), new: None }
            }
            _ if fence > 0 && ticks >= fence && ticks == bare.len() => {
                fence = 0;
                Part::Prose(Vec::new())
            }
            _ if fence == 0 && ticks >= 3 && !bare[ticks..].contains('`') => {
                fence = ticks;
                Part::Code {
                    language: bare[ticks..].split_whitespace().next().unwrap_or(last_word),
                    lines: Vec::new(),
                }
            }
            part => {
                last_word = if bare.contains(' ') { "" } else { bare };
                part.and_then(Part::text).into_iter().for_each(|lines| lines.push(line));
                continue;
            }
        };
        parts.push(next);
    }
    parts.retain(
        |part| !matches!(part, Part::Prose(lines) if lines.iter().all(|line| line.trim().is_empty())),
    );
    parts
}

impl<'a> Part<'a> {
    fn text(&mut self) -> Option<&mut Vec<&'a str>> {
        match self {
            Self::Prose(lines) | Self::Code { lines, .. } => Some(lines),
            Self::Edit { .. } => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::tui::ink::Highlighter;
    use crate::tui::theme::Theme;

    fn ink() -> Ink {
        Ink { theme: Theme::load("none", None, false).unwrap(), highlighter: Highlighter::start() }
    }

    fn shown(ink: &Ink, reply: &str, streaming: bool) -> Vec<String> {
        let rows = paras(ink, reply, streaming).into_iter().flat_map(|para| para.rows(40));
        rows.map(|row| row.to_string().trim_end().to_owned()).filter(|row| !row.is_empty()).collect()
    }

    const REPLY: &str = "Call `__init__`, *not* __new__.\n\nSee the loop:\n\n```c\nint a;\n\nint b;\n```\nSo it is.\n\n\
        a.c\n<<<<<<< SEARCH\nint a;\nint b;\n=======\nint a;\nlong b;\n>>>>>>> REPLACE\n```json\n{\"claim\": \"c\"}\n```\n";

    #[test]
    fn an_edit_is_a_diff_and_the_closing_block_is_left_out() {
        let expected = [
            "Call __init__, not __new__.",
            "See the loop:",
            "▏ int a;",
            "▏",
            "▏ int b;",
            "So it is.",
            "± a.c",
            "  int a;",
            "- int b;",
            "+ long b;",
        ];
        assert_eq!(shown(&ink(), REPLY, false), expected);
    }

    #[test]
    fn a_reply_reads_the_same_wherever_it_was_settled() {
        let ink = ink();
        let cuts: Vec<_> = (0..REPLY.len()).filter_map(|end| settled(&REPLY[..end])).collect();
        assert!(!cuts.is_empty());
        for cut in cuts {
            let halves = [shown(&ink, &REPLY[..cut], false), shown(&ink, &REPLY[cut..], false)];
            assert_eq!(halves.concat(), shown(&ink, REPLY, false));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn no_reply_gets_a_control_character_onto_the_screen(
            reply in "(\n|\r| |a b|漢|\x1b|&#27;|```|diff|json|<<<<<<< SEARCH\n|=======\n|>>>>>>>\n|- |1\\. |> |\\*|\\[a\\]\\(\x07\\)){0,40}",
            streaming: bool,
        ) {
            prop_assert!(!shown(&ink(), &reply, streaming).concat().contains(char::is_control));
            prop_assert!(settled(&reply).is_none_or(|cut| reply[..cut].ends_with('\n')));
        }
    }
}
