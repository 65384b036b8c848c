"""What delivery costs."""

HOME = "DE"
FREE_FROM = 6000


def shipping_cost(grams, goods, country):
    if grams == 0:
        return 0
    if country == HOME and goods >= FREE_FROM:
        return 0
    base = 450 if country == HOME else 990
    extra_kilos = (grams - 1) // 1000
    return base + 150 * extra_kilos
