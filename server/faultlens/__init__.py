"""Faultlens shows the lines most likely to have made a test fail, and why."""
