import unittest

from shop import total


class Total(unittest.TestCase):
    def test_three_items(self):
        self.assertEqual(total(20, 3), 60)
