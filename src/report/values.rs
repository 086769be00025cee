//! What a call gave before and gives now, cut to size without hiding where the two differ.

use crate::record::DifferenceExample;
use crate::text;

/// The example with each text on one line of at most about `most` characters. A character that would act on a terminal
/// gets a stand-in and is not dropped, since it may be all that differs.
pub fn shortened(example: &DifferenceExample, most: usize) -> DifferenceExample {
    let [call, before, after] =
        [&example.call, &example.before, &example.after].map(|value| text::visible(value));
    let shared = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
    let longest = before.chars().count().max(after.chars().count());
    let lead_in = most / 4;
    let start = if longest <= most || shared + lead_in < most { 0 } else { shared - lead_in };
    DifferenceExample {
        call: excerpt(&call, 0, most),
        before: excerpt(&before, start, most),
        after: excerpt(&after, start, most),
    }
}

fn excerpt(value: &str, start: usize, most: usize) -> String {
    let mut rest = value.chars().skip(start);
    let kept: String = rest.by_ref().take(most).collect();
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{kept}{}", ellipsis(start > 0), ellipsis(rest.next().is_some()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn example(before: &str, after: &str) -> DifferenceExample {
        DifferenceExample { call: "f()".into(), before: before.into(), after: after.into() }
    }

    #[test]
    fn a_long_value_is_cut_around_its_first_difference() {
        let [before, after] = ["old", "new"].map(|middle| format!("{0}{middle}{0}", "-".repeat(50)));
        assert_eq!(shortened(&example(&before, &after), 8), example("…--old---…", "…--new---…"));
        assert_eq!(shortened(&example("a\r", "a"), 8), example("a␍", "a"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn values_that_differ_still_differ_and_cannot_act(
            shared in "[a漢\x1b\n\u{202e}]{0,40}", old in "[ab\r]{0,30}", new in "[ab\r]{0,30}", most in 4..40usize,
        ) {
            let shown = shortened(&example(&format!("{shared}{old}"), &format!("{shared}{new}")), most);
            prop_assert_eq!(shown.before == shown.after, old == new);
            prop_assert!(shown.before.chars().count() <= most + 2);
            prop_assert_eq!(text::visible(&shown.to_string()).into_owned(), shown.to_string());
        }
    }
}
