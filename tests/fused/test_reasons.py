from faultlens.engine.ranking import explain, rank_stored
from faultlens.engine.settings import Settings
from projects import run, write

PRICES = {
    "prices.py": """
        def parse(text):
            if text.startswith("-"):
                amount = None
            else:
                amount = int(text)
            return amount

        def double(text):
            amount = parse(text)
            return amount * 2
    """,
    "test_prices.py": """
        from prices import double

        def test_positive():
            assert double("21") == 42

        def test_negative():
            assert double("-9876") == -19752
    """,
}


def test_a_suspect_comes_with_values_a_chain_and_a_divergence(tmp_path):
    run(write(tmp_path, PRICES), budget=60)
    _, suspect, _ = explain(tmp_path, Settings(), "prices.py", 9)
    assert [(v.name, v.failing, v.passing) for v in suspect.values] == [
        ("text", "'-9876'", "'21'"),
        ("amount (after)", "None", "21"),
    ]
    _, origin, _ = explain(tmp_path, Settings(), "prices.py", 3)
    assert [(link.span.path, link.span.line) for link in origin.chain] == [
        *(("prices.py", line) for line in (3, 6, 9, 10)),
        ("test_prices.py", 7),
    ]
    assert origin.divergence.span.line == 2
    assert origin.tests == ("test_prices.py::test_negative",)
    assert "Run by the failing test and no passing test" in (origin.reason, *origin.details)


def test_in_a_loop_the_values_are_from_the_turn_that_went_wrong(tmp_path):
    source = """
        def percent(quantity):
            found = 0
            for minimum in (5, 12, 48):
                if quantity > minimum:
                    found = minimum
            return found
    """
    test = "from tiers import percent\ndef test_dozen(): assert percent(12) == 12"
    run(write(tmp_path, {"tiers.py": source, "test_tiers.py": test}), budget=60)
    _, suspect, _ = explain(tmp_path, Settings(), "tiers.py", 4)
    assert {v.name: v.failing for v in suspect.values} == {"quantity": "12", "minimum": "12"}


def test_reasons_hold_no_values(tmp_path):
    report = run(write(tmp_path, PRICES), budget=60)
    said = [text for suspect in report.suspects for text in (suspect.reason, *suspect.details)]
    assert len(said) > len(report.suspects)
    assert not any("9876" in text for text in said)


def test_probabilities_sum_to_one_and_come_back_from_the_store(tmp_path):
    report = run(write(tmp_path, PRICES), budget=60)
    assert abs(sum(suspect.probability for suspect in report.suspects) - 1) < 1e-9
    assert rank_stored(tmp_path, Settings(top=1000)).suspects == report.suspects
