"""A mark follows its statement or is withdrawn."""

import random
import textwrap

import pytest

from faultlens.program.matching import LineMatch


def marked(text):
    """The text without its `<` mark, and the line that had it."""
    lines = textwrap.dedent(text).strip("\n").split("\n")
    line = next((n for n, line in enumerate(lines, 1) if line.endswith(" <")), None)
    return "".join(line.removesuffix(" <") + "\n" for line in lines), line


CASES = {
    "lines are added above": (
        "def f():\n  a()\n  return 1 <",
        "import os\n\ndef f():\n  b()\n  a()\n  return 1 <",
    ),
    "the statement is edited": ("def f():\n  return 1 <", "def f():\n  return 2"),
    "its function goes, and the next has the same line": (
        "def f():\n  return None <\n\ndef g():\n  return None",
        "def g():\n  return None",
    ),
    "its function goes, and the one before has the same line": (
        "def f():\n  return None\n\ndef g():\n  return None <",
        "def f():\n  return None",
    ),
    "a function with the same line goes": (
        "def f():\n  return None <\n\ndef g():\n  return None",
        "def f():\n  return None <",
    ),
    "a copy of its function is put above": (
        "def f():\n  a()\n  return None <",
        "def g():\n  a()\n  return None\n\ndef f():\n  a()\n  return None <",
    ),
    "it is edited, and a new function has its old text": (
        "def f():\n  a()\n  return None <",
        "def f():\n  a()\n  return 1\n\ndef g():\n  return None",
    ),
    "another function takes its function's place": (
        "def f():\n  a()\n  b()\n  return None <",
        "def g():\n  c()\n  d()\n  return None",
    ),
    "functions with one body change places": (
        "def f():\n  return 1 <\ndef g():\n  return 1",
        "def g():\n  return 1\ndef f():\n  return 1",
    ),
    "one of two equal lines goes": ("def f():\n  a() <\n  a()", "def f():\n  a()"),
    "an equal line goes, far away": ("a() <\nb()\na()\nc()", "a() <\nb()\nc()"),
    "a branch with the same line goes": (
        "if a:\n  return 1\nif b:\n  return 1 <",
        "if b:\n  return 1 <",
    ),
    "a second else is added": (
        "if a:\n  b()\nelse:\n  c() <",
        "if a:\n  b()\nelse:\n  c() <\nif d:\n  e()\nelse:\n  f()",
    ),
    "its condition is edited": ("if a < b:\n  return 1 <", "if c:\n  return 1 <"),
    "its function is renamed": ("def f():\n  a()\n  b() <", "def g():\n  a()\n  b() <"),
    "its function's parameters and other lines change": (
        "def f(a):\n  b()\n  c()\n  return 1 <",
        "def f(\n  a, z\n):\n  return 1 <",
    ),
    "a line above is commented out at the margin": (
        "def f():\n  a()\n  b() <",
        "def f():\n#  a()\n  b() <",
    ),
    "in C, a function with the same lines goes": (
        "int f()\n{\n  return 0;\n}\nint g()\n{\n  return 0; <\n}",
        "int f()\n{\n  return 0;\n}",
    ),
    "in C, a line is added inside braces": (
        "int f() {\n  if (a) {\n    b();\n  } else if (c) { <\n    d();\n  }\n}",
        "int f() {\n  if (a) {\n    z();\n    b();\n  } else if (c) { <\n    d();\n  }\n}",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_following(name):
    (old, line), (new, expected) = map(marked, CASES[name])
    assert LineMatch(old, new).follow(line, line) == expected


def test_a_span_is_followed_only_whole():
    old = "x = f(\n  1,\n\n  2,\n)\n"
    assert LineMatch(old, "y\n" + old).follow(1, 5) == 2
    assert LineMatch(old, old.replace("2", "3")).follow(1, 5) is None
    assert LineMatch(old, old.replace("1,", "1,\n  0,")).follow(1, 5) is None
    assert LineMatch(old, old).follow(40, 40) is None


def test_changes_name_the_edited_lines_alone():
    old = "def f():\n  if a:\n    b()\n\n  c()\n\n\ndef g():\n  d()\n"
    new = "def f():\n  if z:\n    b()\n\n  c()\n  e()\n\n\ndef g():\n  d()\n"
    match = LineMatch(old, new)
    assert match.changed_old_lines() == {2}
    assert match.insertion_points() == {1, 5}


def test_a_table_of_equal_rows_does_not_hide_what_follows():
    old = "rows = [\n" + "  0,\n" * 20_000 + "]\nlast()\n"
    assert LineMatch(old, old.replace("  0,\n", "", 1)).follow(20_003, 20_003) == 20_002


def render(functions):
    """The text, and the line of each statement by its identity."""
    lines, places = [], {}
    for name, body in functions:
        lines.append(f"def {name}():")
        for identity, code in body:
            lines.append(f"    {code}")
            places[identity] = len(lines)
        lines.append("")
    return "\n".join(lines), places


@pytest.mark.parametrize("seed", range(10))
def test_no_edit_puts_a_mark_on_a_twin(seed):
    """Statements are drawn from four texts, so nearly all have twins."""
    rng = random.Random(seed)

    def statement():
        return object(), rng.choice(["return None", "i += 1", "a()", "b()"])

    followed = survivors = 0
    for _ in range(200):
        before = [(f"f{n}", [statement() for _ in range(rng.randint(1, 5))]) for n in range(5)]
        after = [(name, list(body)) for name, body in before]
        for _, body in rng.sample(after, 2):
            if rng.random() < 0.5:
                del body[rng.randrange(len(body))]
            else:
                body.insert(rng.randint(0, len(body)), statement())
        match rng.randrange(3):
            case 0:
                del after[rng.randrange(5)]
            case 1:
                copy = [(object(), code) for _, code in rng.choice(after)[1]]
                after.insert(rng.randint(0, 5), ("copy", copy))
            case 2:
                after.insert(rng.randint(0, 4), after.pop(rng.randrange(5)))
        (old, old_places), (new, new_places) = render(before), render(after)
        match = LineMatch(old, new)
        for identity, line in old_places.items():
            found = match.follow(line, line)
            assert found in (None, new_places.get(identity)), (old, new, line)
            assert (found is None) == (line in match.changed_old_lines())
            followed += found is not None
            survivors += identity in new_places
    assert followed > 0.8 * survivors
