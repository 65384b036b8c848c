"""What a customer has picked."""

from shop.catalog import find_product


class Cart:
    def __init__(self):
        self.quantities = {}

    def add(self, code, quantity=1):
        if quantity < 1:
            raise ValueError("The quantity must be at least 1")
        product = find_product(code)
        self.quantities[product] = self.quantities.get(product, 0) + quantity

    def remove(self, code):
        self.quantities.pop(find_product(code), None)

    def weight(self):
        grams = 0
        for product, quantity in self.quantities.items():
            grams += product.grams * quantity
        return grams
