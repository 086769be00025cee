//! Shows a long list one page at a time.

/// How many pages it takes to show `items`, `per_page` at a time.
///
/// No page is ever empty, so `page_count(20, 10)` is `2`, and `page_count(0, 10)` is `0`.
pub fn page_count(items: usize, per_page: usize) -> usize {
    items / per_page
}

/// The items on page `number`, counted from 1.
pub fn page<T>(items: &[T], number: usize, per_page: usize) -> Option<&[T]> {
    items.chunks(per_page).nth(number.checked_sub(1)?)
}

/// The line under a page, such as "Page 2 of 3".
pub fn footer(number: usize, pages: usize) -> String {
    format!("Page {number} of {pages}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_page_starts_the_list() {
        assert_eq!(page(&[1, 2, 3, 4, 5], 1, 2), Some(&[1, 2][..]));
    }

    #[test]
    fn the_last_page_holds_what_is_left() {
        assert_eq!(page(&[1, 2, 3, 4, 5], 3, 2), Some(&[5][..]));
    }

    #[test]
    fn no_page_lies_outside_the_list() {
        assert_eq!(page(&[1, 2, 3], 0, 2), None);
        assert_eq!(page(&[1, 2, 3], 3, 2), None);
    }

    #[test]
    fn the_footer_says_where_you_are() {
        assert_eq!(footer(2, 3), "Page 2 of 3");
    }

    #[test]
    fn leftover_items_are_counted() {
        assert_eq!(page_count(25, 10), 3);
    }
}
