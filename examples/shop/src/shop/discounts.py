"""Price reductions."""

from shop.money import percent_of

# From this many of one product, this many percent off.
BULK_TIERS = [(5, 5), (12, 10), (48, 20)]
COUPONS = {"WELCOME": 10, "HARVEST": 15}


def bulk_percent(quantity):
    percent = 0
    for minimum, tier_percent in BULK_TIERS:
        if quantity > minimum:
            percent = tier_percent
    return percent


def line_price(product, quantity):
    full = product.price * quantity
    return full - percent_of(full, bulk_percent(quantity))


def coupon_saving(subtotal, coupon):
    if coupon is None:
        return 0
    if coupon.upper() not in COUPONS:
        raise ValueError(f"Unknown coupon {coupon!r}")
    return percent_of(subtotal, COUPONS[coupon.upper()])
