import unittest

from pager import footer, page_count


class Pager(unittest.TestCase):
    def test_leftover_items_are_counted(self) -> None:
        self.assertEqual(page_count(25, 10), 3)

    def test_the_footer_says_where_you_are(self) -> None:
        self.assertEqual(footer(2, 3), "Page 2 of 3")
