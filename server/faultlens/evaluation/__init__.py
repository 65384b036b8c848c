"""Measuring, tuning and training the rankers."""
