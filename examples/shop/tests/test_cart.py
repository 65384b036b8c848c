import pytest
from shop.cart import Cart


def test_adding_twice_adds_up():
    cart = Cart()
    cart.add("sencha")
    cart.add(" Sencha ", 2)
    assert cart.weight() == 360


def test_removing():
    cart = Cart()
    cart.add("teapot")
    cart.remove("teapot")
    assert cart.weight() == 0


def test_unknown_product():
    with pytest.raises(LookupError, match="coffee"):
        Cart().add("coffee")


def test_quantity_is_positive():
    with pytest.raises(ValueError, match="at least 1"):
        Cart().add("assam", 0)
