import orders
import pricing

CART = [{"cents": 200, "quantity": 5, "grams": 10}]


def test_calc_total_adds_tax():
    assert pricing.calc_total(CART) == 1200


def test_calc_total_takes_a_rate():
    assert pricing.calc_total(CART, tax_percent=0) == 1000


def test_weight():
    assert pricing.calc_total_weight(CART) == 50


def test_revenue():
    assert orders.revenue([CART, CART]) == 2 * pricing.calc_total(CART)
