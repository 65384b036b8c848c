"""Run alone, a hot failing test may do other things than it did in the suite."""

from projects import Recorded, only_the_plugins_asked_for, write  # noqa: F401

LIB = """
    from functools import lru_cache

    class Lexer:
        shared = None
        is_lax = False

        @classmethod
        def get(cls):
            if cls.shared is None:
                cls.shared = cls.make()
            return cls.shared

        @classmethod
        def make(cls):
            return 1

    @lru_cache
    def rate():
        return 3 - 2

    @lru_cache
    def weight():
        return 2 - 1

    def total(n):
        result = rate() * weight() * weight()
        for _ in range(n):
            result += Lexer.get()
        return result - Lexer.is_lax

    def other():
        return 0
"""


def recorded(root, first, hot):
    tests = f"import lib\ndef test_first():\n    {first}\ndef test_hot():\n    {hot}\n"
    return Recorded(write(root, {"lib.py": LIB, "test_it.py": tests}), budget=3)


def test_it_gives_its_order_and_nothing_else(tmp_path):
    run = recorded(tmp_path, "lib.total(1)", "assert not lib.total(60_000)")
    assert run.order("test_hot")[-1] == "return result - Lexer.is_lax"
    assert "return 1" not in {*run.covered("test_hot"), *run.order("test_hot")}
    assert {"return 3 - 2", "return 2 - 1"} <= run.covered("test_hot")


def test_a_failure_at_another_check_is_not_used(tmp_path):
    hot = "assert lib.total(60_000) == 60_001\n    assert lib.other()"
    run = recorded(tmp_path, "lib.Lexer.is_lax = True", hot)
    assert "return result - Lexer.is_lax" not in run.order("test_hot")  # As cut in the suite.
    assert run["test_hot"].deep is None
    assert "return 0" not in run.suspects
