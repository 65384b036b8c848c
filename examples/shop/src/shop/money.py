"""Amounts of money, as whole cents."""


def percent_of(cents, percent):
    """Half a cent rounds up."""
    return (cents * percent + 50) // 100


def format_money(cents):
    sign = "-" if cents < 0 else ""
    euros, rest = divmod(abs(cents), 100)
    return f"{sign}€{euros:,}.{rest:02}"
