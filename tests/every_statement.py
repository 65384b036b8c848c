"""Programs that between them hold every kind of statement, by the first version to accept them."""

PROGRAMS = {}

PROGRAMS["simple", (3, 9)] = '''
from __future__ import annotations
import functools

total = 0

def logged(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)
    return wrapper

def counter():
    """A docstring is no statement."""
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step

def main():
    global total
    import os.path as where
    from math import floor
    step = counter()
    first: int = step()
    total = first + floor(
        step() / 2
    )
    del first
    @logged
    def double(x, by=step()):
        return x * by
    class Point:
        """Nor is this."""
        scale = double(2)
        if scale:
            unit = 1
        def __init__(self, x):
            self.x = x
        @property
        def size(self):
            return self.x * self.scale
        def __repr__(self):
            return f"Point({self.size})"
    assert Point(1).size, "never shown"
    squares = {n: double(n) for n in range(3) if (last := n)}
    for n in squares:
        pass
    try:
        raise KeyError(last) from None
    except (ValueError, TypeError):
        total = 0
    except:
        total += 1
    while True:
        total += 1
        if total > 5:
            break
    return repr(Point(total)), sorted(squares, key=lambda n: double(-n)), where.sep
'''

PROGRAMS["suspended", (3, 9)] = """
import asyncio
from contextlib import contextmanager

def numbers(limit):
    for n in range(limit):
        received = yield n
        if received:
            return received

def both():
    result = yield from numbers(2)
    yield result

def walk(depth):
    if depth:
        for inner in walk(depth - 1):
            yield inner + 1
    yield 0

@contextmanager
def noted(log):
    try:
        yield log
    finally:
        log.append("left")

class Gate:
    async def __aenter__(self):
        await asyncio.sleep(0)
    async def __aexit__(self, *error):
        await asyncio.sleep(0)

async def ticks(log):
    for n in range(2):
        await asyncio.sleep(0)
        yield n
    log.append("ticked")

async def task(name, log):
    async with Gate():
        async for n in ticks(log):
            log.append((name, n))
        else:
            log.append(name)
    return name

async def together(log):
    return await asyncio.gather(task("a", log), task("b", log))

def main():
    log = []
    one, other = numbers(3), numbers(3)
    for pair in zip(one, other):
        log.append(pair)
    outer = both()
    next(outer)
    log.append(outer.send("sent"))
    log.extend(outer)
    log.extend(walk(3))
    with noted(log), noted(log):
        log.append(asyncio.run(together(log)))
    return log
"""

PROGRAMS["patterns", (3, 10)] = """
def is_small(n):
    return n < 3

def kind(value):
    match value:
        case [first, *rest] if is_small(first):
            return rest
        case {"key": found, **others}:
            return found, others
        case str() | bytes() as text:
            return text
    return None

def main():
    return [kind(value) for value in ([1, 2], [5], {"key": 1}, "text", 4)]
"""

PROGRAMS["groups", (3, 11)] = """
def split(*errors):
    log = []
    try:
        raise ExceptionGroup("several", errors)
    except* ValueError:
        log.append("value")
    except* KeyError:
        log.append("key")
    finally:
        log.append("end")
    return log

def main():
    return split(ValueError(), KeyError()), split(KeyError()), split(ValueError())
"""

PROGRAMS["generic", (3, 12)] = """
def main():
    type Pair = tuple[int, int]
    def first[T](items: list[T]) -> T:
        return items[0]
    class Box[T]:
        size = first([1])
    return Box.size
"""

PROGRAMS["lazy", (3, 15)] = """
import sys
lazy import colorsys

def main():
    was_loaded = "colorsys" in sys.modules
    return was_loaded, colorsys.ONE_THIRD, [*pair for pair in [(1, 2)]], t"{was_loaded}".values
"""
