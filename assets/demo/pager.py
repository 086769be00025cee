"""Shows a long list one page at a time."""


def page_count(items: int, per_page: int) -> int:
    """How many pages it takes to show `items`, `per_page` at a time. No page is ever empty.

    >>> page_count(20, 10)
    2
    >>> page_count(0, 10)
    0
    """
    return items // per_page


def footer(number: int, pages: int) -> str:
    """The line under a page, such as "Page 2 of 3"."""
    return f"Page {number} of {pages}"
