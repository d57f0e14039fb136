import unittest

from shop import discounted


class Discount(unittest.TestCase):
    def test_it_is_a_share_of_the_price(self):
        self.assertAlmostEqual(discounted(200, 10), 180)
        self.assertAlmostEqual(discounted(50, 0), 50)
