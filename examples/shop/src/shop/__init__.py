"""Prices the orders of a small tea shop. Amounts are in cents."""
