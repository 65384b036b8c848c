"""Control flow, definitions and uses. Each statement's comment says what must be described."""

import textwrap

from faultlens.recorder.describe.source import describe


def described(source):
    """The statements by line, with a function's entry in place of the statement that defines it."""
    text = textwrap.dedent(source).lstrip("\n")
    statements = describe("m.py", text)["statements"]
    return text.split("\n"), statements, {s["line"]: s for s in statements}


def check_flow(source):
    """`# A: B C ! D` labels a statement A, with successors B and C, and the handler D."""
    lines, statements, by_line = described(source)
    notes = {n: line.partition("# ")[2].partition(": ") for n, line in enumerate(lines, 1)}

    def labels(targets):
        return ["exit" if t < 0 else notes[statements[t]["line"]][0] for t in targets]

    for number, (label, _, expected) in notes.items():
        if label:
            statement = by_line[number]
            handlers = labels(statement.get("handlers", ()))
            found = labels(statement["successors"]) + (["!", *handlers] if handlers else [])
            assert " ".join(found) == expected, lines[number - 1]


def check_names(source):
    """`# defines a b; uses c` lists all the names of each kind that the comment mentions."""
    lines, _, by_line = described(source)
    for number, line in enumerate(lines, 1):
        for claim in filter(None, line.partition("# ")[2].split("; ")):
            kind, *expected = claim.split()
            assert sorted(by_line[number].get(kind, ())) == sorted(expected), line


def test_branches_and_loops():
    check_flow("""
        def f(items):            # f: loop
            for item in items:   # loop: a else
                if item:         # a: skip b
                    continue     # skip: loop
                elif g():        # b: stop more
                    break        # stop: forever
                item.more()      # more: loop
            else:
                return 1         # else: exit
            while True:          # forever: c
                if g():          # c: fail forever
                    raise Error  # fail: exit
    """)


def test_exceptions():
    check_flow("""
        def f():               # f: try
            try:               # try: body
                g()            # body: else ! one
            except KeyError:   # one: again two ! last
                raise          # again: last ! last
            except OSError:    # two: back last ! last
                return 1       # back: last ! last
            else:
                h()            # else: last ! last
            finally:
                close()        # last: with ! exit
            with lock:         # with: inside
                g()            # inside: end ! end
            return 2           # end: exit
    """)


def test_an_error_in_a_finally_reaches_the_next_one():
    check_flow("""
        try:             # outer: inner
            try:         # inner: body ! end
                g()      # body: first ! first
            finally:
                g()      # first: second ! end
                g()      # second: end ! end
        finally:
            g()          # end: exit
    """)


def test_every_group_handler_is_tried():
    check_flow("""
        try:               # try: body
            g()            # body: end ! one
        except* KeyError:  # one: a two
            g()            # a: two ! two
        except* OSError:   # two: b end
            g()            # b: end
        g()                # end: exit
    """)


def test_match():
    check_flow("""
        match value:         # match: one
            case 1 if g():   # one: a two
                g()          # a: end
            case other:      # two: b
                g()          # b: end
        g()                  # end: exit
    """)


def test_local_variables():
    check_names("""
        def f(a, /, b=1, *c, d, **e):    # defines a b c d e
            x, (y, *z) = a               # defines x y z; uses a
            x += b                       # defines x; uses x b
            y[d] = e                     # defines y; uses y d e
            z.append(len(x))             # defines z; uses z x; calls append len
            for i, j in c:               # defines i j; uses c
                del i                    # defines i; uses
            with a as file, b:           # defines file; uses a b
                import os.path, re as r  # defines os r
            try:                         # defines; uses
                n: Kind = yield j        # defines n; uses j; reads
            except d as error:           # defines error; uses d
                assert error, n          # uses error n
            match n:                     # uses n
                case [p, *q] | {1: p, **q} if p > x:  # defines p q; uses p x
                    return (w := p)      # defines w; uses p
    """)


def test_comprehensions_and_lambdas_have_their_own_variables():
    check_names("""
        def f(x, y, k):
            a = [x * k for x in y]          # defines a; uses k y
            a = [x for x in x]              # defines a; uses x
            a = lambda x, k=k: x + y + k    # defines a; uses k y
            a = [(b := y) for y in k]       # defines a b; uses k
    """)


def test_names_that_outlive_a_call():
    check_names("""
        LIMIT = 3                     # writes m.py:LIMIT .LIMIT
        from lib import tool          # writes m.py:tool .tool; reads .tool
        class Box:
            size = LIMIT              # writes .size; reads m.py:LIMIT
            def grow(self):
                self.size += size     # writes .size; reads .size; uses self
                self.items[0] = 1     # writes .items
        def outer():
            count = 0                 # defines count; writes m.py:outer.count
            def inner():
                global LIMIT
                nonlocal count
                count = LIMIT         # defines; writes m.py:outer.count; reads m.py:LIMIT
                LIMIT = count         # defines; writes m.py:LIMIT .LIMIT; reads m.py:outer.count
    """)


def test_spans_count_code_points_and_cover_only_the_header():
    _, _, by_line = described("""
        if "é" in (a,
                   b):  # comment
            ü = "é"; x = 1
    """)
    assert [by_line[1][key] for key in ("end_line", "end_column")] == [2, 14]
    assert [by_line[3][key] for key in ("column", "end_column")] == [13, 18]
