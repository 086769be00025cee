//! What a call gave before and gives now, cut to size without hiding where the two differ.

use super::difference::DifferenceExample;
use crate::text;

impl DifferenceExample {
    /// The example with each text on one line of at most about `most` characters. A character that would act on a
    /// terminal gets a stand-in and is not dropped, since it may be all that differs.
    pub fn shortened(&self, most: usize) -> Self {
        let [call, before, after] = [&self.call, &self.before, &self.after].map(|value| text::visible(value));
        let [before, after] = text::around_the_difference(&before, &after, most);
        Self { call: both_ends(&call, most), before, after }
    }
}

/// A long call starts with what it sets up, and ends in what gives the result.
fn both_ends(call: &str, most: usize) -> String {
    let Some(left_out) = call.chars().count().checked_sub(most).filter(|count| *count > 0) else {
        return call.into();
    };
    let head = call.chars().take(most / 3);
    head.chain(['…']).chain(call.chars().skip(most / 3 + left_out)).collect()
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
        assert_eq!(example(&before, &after).shortened(8), example("…--old---…", "…--new---…"));
        assert_eq!(example("a\r", "a").shortened(8), example("a␍", "a"));
    }

    #[test]
    fn a_long_call_keeps_its_end() {
        let call = "s = Stack(); s.push('é'); s.push(2); s.pop()".into();
        assert_eq!(DifferenceExample { call, ..example("1", "2") }.shortened(12).call, "s = … s.pop()");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn values_that_differ_still_differ_and_cannot_act(
            shared in "[a漢\x1b\n\u{202e}]{0,40}", old in "[ab\r]{0,30}", new in "[ab\r]{0,30}", most in 4..40usize,
        ) {
            let shown = example(&format!("{shared}{old}"), &format!("{shared}{new}")).shortened(most);
            prop_assert_eq!(shown.before == shown.after, old == new);
            prop_assert!(shown.before.chars().count() <= most + 2);
            prop_assert_eq!(text::visible(&shown.to_string()).into_owned(), shown.to_string());
        }
    }
}
