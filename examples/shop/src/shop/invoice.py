"""From a cart to the bill."""

from dataclasses import dataclass

from shop.discounts import coupon_saving, line_price
from shop.money import format_money
from shop.shipping import HOME, shipping_cost


@dataclass
class Invoice:
    lines: list
    saving: int
    shipping: int
    total: int

    def render(self):
        rows = list(self.lines)
        if self.saving:
            rows.append(("Coupon", -self.saving))
        rows += [("Shipping", self.shipping), ("Total", self.total)]
        return "\n".join(f"{label:<24}{format_money(cents):>10}" for label, cents in rows)


def check_out(cart, country=HOME, coupon=None):
    lines = []
    subtotal = 0
    for product, quantity in cart.quantities.items():
        price = line_price(product, quantity)
        lines.append((f"{quantity} x {product.name}", price))
        subtotal += price
    saving = coupon_saving(subtotal, coupon)
    goods = subtotal - saving
    shipping = shipping_cost(cart.weight(), goods, country)
    return Invoice(lines, saving, shipping, goods + shipping)
