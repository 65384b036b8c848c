"""What the shop sells."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Product:
    name: str
    price: int
    grams: int


PRODUCTS = {
    "sencha": Product("Sencha, 100 g", price=850, grams=120),
    "assam": Product("Assam, 250 g", price=1190, grams=280),
    "filters": Product("Paper filters", price=320, grams=60),
    "teapot": Product("Cast iron teapot", price=4500, grams=1900),
}


def find_product(code):
    key = code.strip().lower()
    if key not in PRODUCTS:
        raise LookupError(f"We do not sell {code!r}")
    return PRODUCTS[key]
