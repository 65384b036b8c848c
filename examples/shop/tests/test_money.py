from shop.money import format_money, percent_of


def test_half_a_cent_rounds_up():
    assert percent_of(1010, 5) == 51


def test_formatting():
    assert format_money(123405) == "€1,234.05"
    assert format_money(-85) == "-€0.85"
