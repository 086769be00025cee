//! Two versions of a large source without the statements and members that they share, so that the cost of
//! looking at a change goes by the size of the change.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Instant;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::Language;
use super::parse::{LARGE_BYTES, PARSE_TIME, parse};

/// Bodies that are nested deeper than this are kept whole.
const DEPTH: usize = 16;
const NEIGHBOURS: usize = 2;

/// Each change keeps what surrounds it and two neighbours on either side, so both versions still parse as they did.
/// They are whole where the source is small, or has a syntax error.
pub struct Narrowed<'a> {
    pub before: Cow<'a, [u8]>,
    pub after: Cow<'a, [u8]>,
    /// What is left out of the first version, in order.
    pub gaps: Vec<Range<usize>>,
    gaps_after: Vec<Range<usize>>,
}

impl<'a> Narrowed<'a> {
    pub fn new(language: Language, before: &'a [u8], after: &'a [u8]) -> Self {
        Self::of_large(language, before, after).unwrap_or(Self {
            before: before.into(),
            after: after.into(),
            gaps: Vec::new(),
            gaps_after: Vec::new(),
        })
    }

    /// How many bytes are left out ahead of the place `at` in the whole second version.
    pub fn left_out_before(&self, at: usize) -> usize {
        self.gaps_after.iter().take_while(|gap| gap.end <= at).map(Range::len).sum()
    }

    fn of_large(language: Language, before: &[u8], after: &[u8]) -> Option<Self> {
        // Such a sign bears on the whole file.
        let has_sign = |sign: &&str| before.contains_str(sign);
        if before.len() < LARGE_BYTES || language.entry().signs_of_code_in_comments.iter().any(has_sign) {
            return None;
        }
        let tree = parse(language, before).filter(|tree| !tree.root_node().has_error())?;
        let (mut gaps, mut gaps_after) = (Vec::new(), Vec::new());
        for (shared, start_after) in shared_runs(before, after) {
            let first = gaps.len();
            find_gaps(tree.root_node(), true, &shared, 0, &mut gaps);
            gaps[first..].sort_by_key(|gap| gap.start);
            let moved = |at: usize| at - shared.start + start_after;
            gaps_after.extend(gaps[first..].iter().map(|gap| moved(gap.start)..moved(gap.end)));
        }
        let narrowed = Self {
            before: without(before, &gaps).into(),
            after: without(after, &gaps_after).into(),
            gaps,
            gaps_after,
        };
        let is_sound = is_sound(language, &narrowed.before, &narrowed.gaps)
            && is_sound(language, &narrowed.after, &narrowed.gaps_after);
        is_sound.then_some(narrowed)
    }
}

/// The runs of lines that both versions have: where each is in the first, and where it starts in the second.
fn shared_runs(before: &[u8], after: &[u8]) -> Vec<(Range<usize>, usize)> {
    let lines = |source| -> Vec<&[u8]> { <[u8]>::lines_with_terminator(source).collect() };
    let (old, new) = (lines(before), lines(after));
    let length = |lines: &[&[u8]]| lines.iter().map(|line| line.len()).sum::<usize>();
    let deadline = Instant::now() + PARSE_TIME;
    let (mut old_at, mut new_at) = (0, 0);
    let mut runs = Vec::new();
    for op in similar::capture_diff_slices_deadline(similar::Algorithm::Myers, &old, &new, Some(deadline)) {
        let old_end = old_at + length(&old[op.old_range()]);
        if op.tag() == similar::DiffTag::Equal {
            runs.push((old_at..old_end, new_at));
        }
        old_at = old_end;
        new_at += length(&new[op.new_range()]);
    }
    runs
}

/// Adds what can go of the `shared` bytes in `node`. Only a file or a body `is_list` of parts that can go.
fn find_gaps(node: Node, is_list: bool, shared: &Range<usize>, depth: usize, gaps: &mut Vec<Range<usize>>) {
    let mut parts = 0;
    let mut cursor = node.walk();
    let mut has_child = cursor.goto_first_child_for_byte(shared.start).is_some();
    while has_child && cursor.node().start_byte() < shared.end {
        let child = cursor.node();
        if is_list && is_part_within(&child, shared) {
            parts += 1;
            // A list may have a hundred thousand parts, so those in the gap are not visited.
            if parts == NEIGHBOURS + 1
                && let Some(end) = end_of_gap(node, shared).filter(|end| *end > child.start_byte())
            {
                gaps.push(child.start_byte()..end);
                cursor.reset(node);
                has_child = cursor.goto_first_child_for_byte(end).is_some();
                continue;
            }
        } else if depth < DEPTH {
            find_gaps(child, cursor.field_name() == Some("body"), shared, depth + 1, gaps);
        }
        has_child = cursor.goto_next_sibling();
    }
}

fn is_part_within(node: &Node, shared: &Range<usize>) -> bool {
    shared.start <= node.start_byte() && node.end_byte() <= shared.end && node.is_named() && !node.is_extra()
}

/// Where the part starts that has [`NEIGHBOURS`] more after it in the `shared` bytes of `list`.
fn end_of_gap(list: Node, shared: &Range<usize>) -> Option<usize> {
    let mut cursor = list.walk();
    if cursor.goto_first_child_for_byte(shared.end).is_none() {
        cursor.goto_last_child();
    }
    let backwards = std::iter::successors(Some(cursor.node()), Node::prev_sibling);
    Some(backwards.filter(|node| is_part_within(node, shared)).nth(NEIGHBOURS)?.start_byte())
}

fn without(source: &[u8], gaps: &[Range<usize>]) -> Vec<u8> {
    let starts = [0].into_iter().chain(gaps.iter().map(|gap| gap.end));
    let ends = gaps.iter().map(|gap| gap.start).chain([source.len()]);
    starts.zip(ends).flat_map(|(start, end)| &source[start..end]).copied().collect()
}

/// Whether code starts at each cut. A change may have opened a comment or a string that ends in a gap.
fn is_sound(language: Language, narrowed: &[u8], gaps: &[Range<usize>]) -> bool {
    let Some(tree) = parse(language, narrowed).filter(|tree| !tree.root_node().has_error()) else {
        return false;
    };
    let mut left_out = 0;
    gaps.iter().all(|gap| {
        let cut = gap.start - left_out;
        left_out += gap.len();
        tree.root_node().descendant_for_byte_range(cut, cut + 1).is_some_and(|node| node.start_byte() == cut)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn large(head: &str, line: &str, tail: &str) -> String {
        let lines: String =
            (0..LARGE_BYTES / line.len()).map(|n| line.replace('#', &n.to_string())).collect();
        format!("{head}{lines}{tail}")
    }

    #[test]
    fn only_the_changes_and_their_surroundings_are_kept() {
        for (language, before) in [
            (
                Language::Python,
                large("", "def function_number_#():\n    return 'a long text, number #'\n", ""),
            ),
            (
                Language::Java,
                large("class A {\n", "  String method#() { return \"a long text, number #\"; }\n", "}\n"),
            ),
        ] {
            let after = before.replacen("number 100", "first", 1).replacen("number 4000", "second", 1);
            let narrowed = Narrowed::new(language, before.as_bytes(), after.as_bytes());
            assert!(narrowed.after.len() < 1500, "{language:?}");
            let restored = narrowed.after.replace("first", "number 100").replace("second", "number 4000");
            assert_eq!(restored.as_bstr(), narrowed.before.as_bstr());
            let at = after.find("second").unwrap();
            assert!(narrowed.after[at - narrowed.left_out_before(at)..].starts_with(b"second"));
        }
    }

    #[test]
    fn a_gap_leaves_the_neighbours_at_both_of_its_ends() {
        let before =
            large("", "value_number_# = 'a long text that fills the line'\n", "# The end.\nlast = 1\n");
        let after = before.replace("value_number_2000 =", "changed =");
        let narrowed = Narrowed::new(Language::Python, before.as_bytes(), after.as_bytes());
        let names =
            narrowed.after.lines().filter_map(|line| Some(line.split_once_str(" =")?.0.to_str().unwrap()));
        let names: Vec<_> = names.map(|name| name.trim_start_matches("value_number_")).collect();
        assert_eq!(names[..8], ["0", "1", "1997", "1998", "1999", "changed", "2001", "2002"]);
        assert_eq!((names.len(), names[10]), (11, "last"));
    }

    #[test]
    fn a_change_that_reaches_into_the_rest_is_seen_whole() {
        let before = large("a();\n", "call(#); // a comment that makes the line long\n", "z();\n");
        let before = before.replace("call(900);", "/* ends here */");
        for after in [
            before.replace("a();", "/* a();").replace("z();", "exit(0); /* */"),
            before.replace("a();", "a("),
        ] {
            assert_eq!(
                *Narrowed::new(Language::JavaScript, before.as_bytes(), after.as_bytes()).after,
                *after.as_bytes()
            );
        }
    }
}
