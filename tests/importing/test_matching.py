import pytest

from commands import faultlens, ranked, refusal
from faultlens.store.merging.names import CaseIndex
from faultlens.store.merging.paths import Workspace
from projects import write
from samples import FAILURE, JUNIT, SOURCE, junit, lcov

IMPORT = ("import", "lcov", "a.info", "--junit", "junit.xml")
CASES = [
    ("tests.test_cart.TestCart", "test_add[1]"),
    ("tests.test_cart.TestCart", "test_add[-1]"),
    ("tests.test_cart", "test_add"),
    ("tests.test_cart", "test_bulk_add"),
    ("org.shop.CartTest$Empty", "costsNothing()"),
    ("rounds_up", "rounds_up"),
    ("Money", "formats a price"),
]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tests/test_cart.py::TestCart::test_add[-1]", [1]),
        ("api/tests/test_cart.py::test_add", [2]),
        (r"tests\test_cart.py::test_add", [2]),
        ("test_cart.TestCart.test_add", [0, 1]),
        ("TestCart_test_add__1_", [1]),
        ("tests_test_cart_py__test_bulk_add", [3]),
        ("org.shop.CartTest$Empty#costsNothing", [4]),
        ("rounds_up", [5]),
        ("money-formats-a-price", [6]),
        ("add", []),
        ("tests/test_other.py::test_add", []),
        ("tests/test_cart.py::TestCart::test_add[2]", []),
    ],
)
def test_names(name, expected):
    assert CaseIndex(CASES).matches(name) == [CASES[index] for index in expected]


FILES = ["src/pkg/a.py", "src/pkg/b.py", "src/pkg/c.py", "a.py", "time.h", "build/lib/pkg/a.py"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/ci/src/pkg/a.py", "src/pkg/a.py"),
        ("/ci/a.py", "a.py"),
        ("./src/pkg/../pkg/a.py", "src/pkg/a.py"),
        ("C:\\other\\src\\pkg\\a.py", "src/pkg/a.py"),
        ("pkg/a.py", "src/pkg/a.py"),
        ("/ci/.venv/lib/python3.12/site-packages/pkg/a.py", "src/pkg/a.py"),
        ("/ci/.venv/lib/python3.12/site-packages/other/a.py", None),
        ("/usr/include/time.h", None),
        ("/opt/sdk/time.h", None),
        ("/ci/vendor/a.py", None),
    ],
)
def test_paths(tmp_path, path, expected):
    write(tmp_path, dict.fromkeys(FILES, ""))
    others = [f"/ci/src/pkg/{name}.py" for name in "abc"]
    found = Workspace(tmp_path, [path, *others]).find(path)
    assert found == ([expected] if expected else [])


def test_an_ambiguous_path_is_settled_by_where_the_report_lies(root):
    write(root, {"lib/clamp.c": SOURCE, "a.info": lcov(path="clamp.c"), "junit.xml": JUNIT})
    assert "clamp.c in a.info could be lib/clamp.c or src/clamp.c" in refusal(root, *IMPORT)
    write(root, {"lib/out/a.info": lcov(path="clamp.c")})
    faultlens(root, "import", "lcov", "lib", "--junit", "junit.xml", status=0)
    assert ranked(root)["suspects"][0]["path"] == "lib/clamp.c"


def test_an_ambiguous_failing_test_is_refused(root):
    cases = [("a.ClampTest", "below", ""), ("b.ClampTest", "below", FAILURE)]
    write(root, {"a.info": lcov(), "junit.xml": junit(*cases)})
    example = "'ClampTest_below' could be 'b.ClampTest.below' or 'a.ClampTest.below'"
    assert example in refusal(root, *IMPORT)


def test_nothing_is_ranked_on_empty_data(root):
    write(root, {"a.info": lcov(path="/ci/src/gone.c"), "junit.xml": JUNIT})
    assert "were not found in it: '/ci/src/gone.c'" in refusal(root, *IMPORT)
    write(root, {"a.info": lcov().replace(",1\n", ",0\n")})
    assert "No failing test ran any of this workspace's code" in refusal(root, *IMPORT)
    assert "no verdict for 'ClampTest_below' and 2 more" in refusal(root, *IMPORT[:3])
    assert "No run is stored" in refusal(root, "rank")


def test_tests_that_match_nothing_are_counted_and_named(root):
    cases = [("ClampTest", "below", FAILURE), ("ClampTest", "crashed", FAILURE)]
    faultlens(write(root, {"a.info": lcov(), "junit.xml": junit(*cases)}), *IMPORT, status=0)
    report = ranked(root, ranker="fused")
    assert report["tests"]["failed"] == 2
    assert "Left out for lack of a verdict: 'ClampTest_inside' and 1 more." in report["notes"]
    assert any("for the failing 'ClampTest.crashed'" in note for note in report["notes"])


@pytest.mark.parametrize(("ranker", "lack"), [("bernoulli-graph", "order"), ("bnpdg", "graph")])
def test_a_ranker_says_what_coverage_lacks(root, ranker, lack):
    faultlens(write(root, {"a.info": lcov(), "junit.xml": JUNIT}), *IMPORT, status=0)
    assert lack in refusal(root, "rank", "--ranker", ranker)
    assert 4 in [suspect["line"] for suspect in ranked(root, ranker="fused")["suspects"][:2]]
