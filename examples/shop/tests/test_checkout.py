import pytest
from shop.cart import Cart
from shop.invoice import check_out


def cart_with(**quantities):
    cart = Cart()
    for code, quantity in quantities.items():
        cart.add(code, quantity)
    return cart


def test_empty_cart_costs_nothing():
    assert check_out(Cart()).total == 0


def test_small_order_pays_shipping():
    assert check_out(cart_with(sencha=2)).total == 1700 + 450


def test_heavy_order_abroad():
    assert check_out(cart_with(teapot=1, assam=1), country="FR").shipping == 990 + 300


def test_large_order_ships_free():
    assert check_out(cart_with(teapot=1, sencha=2)).total == 6200


def test_half_a_dozen_gets_five_percent_off():
    assert check_out(cart_with(assam=6)).total == 6783


def test_a_dozen_gets_ten_percent_off():
    invoice = check_out(cart_with(sencha=12))
    assert invoice.total == 9180


def test_wholesale_gets_twenty_percent_off():
    assert check_out(cart_with(filters=100)).total == 25600


def test_coupon_can_lose_free_shipping():
    invoice = check_out(cart_with(teapot=1, sencha=2), coupon="welcome")
    assert (invoice.saving, invoice.shipping) == (620, 750)


def test_unknown_coupon():
    with pytest.raises(ValueError, match="FREE"):
        check_out(cart_with(assam=1), coupon="FREE")


def test_printed_invoice():
    assert check_out(cart_with(filters=1), coupon="HARVEST").render().splitlines() == [
        "1 x Paper filters            €3.20",
        "Coupon                      -€0.48",
        "Shipping                     €4.50",
        "Total                        €7.22",
    ]
