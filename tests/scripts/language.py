"""Python itself. Like every script here, it must pass in the engine and in real Python alike."""

import functools
import itertools
import math
from collections import OrderedDict
from typing import Optional


def raised(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__


assert (7 // -2, 7 % -2, -7 // 2, 7.5 // 2, 1 // 0.1, 2**-1, 2**10, 1 << 4, -17 >> 2) == (
    -4,
    -1,
    -4,
    3,
    9,
    0.5,
    1024,
    16,
    -5,
)
assert (-(2**2), 2**3**2, ~5, 6 & 3 | 8 ^ 1, 0x1F, 0b11, 1_000, 1e3, True + True) == (
    -4,
    512,
    -6,
    11,
    31,
    3,
    1000,
    1000,
    2,
)
assert 1 < 2 <= 2 != 3 and not 1 > 2 < 3 and (0 or "a") == "a" and (1 and []) == []
assert (round(2.5), round(3.5), round(2.675, 2), round(1234, -2), divmod(7, 2), abs(-3)) == (
    2,
    4,
    2.67,
    1200,
    (3, 1),
    3,
)
assert (int("42"), int(-3.9), float("-inf"), float("1e-2"), bool(""), str(1e16), str(0.1 + 0.2)) == (
    42,
    -3,
    -math.inf,
    0.01,
    False,
    "1e+16",
    "0.30000000000000004",
)

first, *middle, last = range(5)
(a, b), c = (1, 2), 3
a, b = b, a
assert (first, middle, last, a, b, c) == (0, [1, 2, 3], 4, 2, 1, 3)
items = [3, 1, 2]
items += [5]
items[1:3] = [7]
items.insert(0, 9)
del items[-1]
assert items == [9, 3, 7] and items[::-1] == [7, 3, 9] and sorted(items, reverse=True) == [9, 7, 3]
assert (items.pop(), items.index(3), [0] * 2 + [1], (1, 2) < (1, 3), 3 in items) == (7, 1, [0, 0, 1], True, True)
assert [x * y for x in range(3) if x for y in (1, 2)] == [1, 2, 2, 4]
assert (
    {k: v for k, v in zip("ab", range(9))}
    == dict(a=0, b=1)
    == {**{"a": 0}, "b": 1}
    == OrderedDict([("a", 0), ("b", 1)])
)
assert {1, 2} | {2, 3} == {x for x in (1, 2, 3, 3)} and sum(x for x in range(4)) == 6
assert max([1, -3], key=abs) == -3 and min(2, 1) == 1 and list(enumerate("ab", 1)) == [(1, "a"), (2, "b")]
assert (n := 4) == n and [*range(2), *reversed([1, 2])] == [0, 1, 2, 1] and next(iter([]), 7) == 7

name, width = "x", 6
assert (
    f"{name!r}:{1 / 3:{width}.2f}|{12:>4}|{name=}|{{}}|{0.256:.1%}|{1234567:,}|{2.0:5}"
    == "'x':  0.33|  12|name='x'|{}|25.6%|1,234,567|  2.0"
)
assert "%s=%5.1f %d%% %-3s|" % ("a", 2.25, 3, "b") == "a=  2.2 3% b  |" and "{} {b:03d}".format("a", b=7) == "a 007"
assert "a,b".split(",") == ["a", "b"] and "-".join(map(str, (1, 2))) == "1-2" and " é ".strip().upper() in "éÉ"
assert "a\tb\x41\u00e9c" == "a" + "\t" + "bAéc" and len(r"\n") == 2 and repr("it's") == '"it\'s"' and "abc"[1:] == "bc"


def describe(a, b=2, /, *rest, key: Optional[int] = None, **others) -> tuple:
    return a, b, rest, key, others


assert describe(1) == (1, 2, (), None, {})
assert describe(*[1, 3, 4], **{"key": 5, "z": 6}) == (1, 3, (4,), 5, {"z": 6})
assert raised(describe) == raised(lambda: len(3)) == raised(lambda: 1 + "a") == "TypeError"


def counter():
    count = 0

    def step():
        nonlocal count
        global total
        count += 1
        total = count * 10
        return count

    return step


total = 0
step = counter()
assert (step(), step(), total) == (1, 2, 20)


class Shape:
    sides = 0

    def __init__(self, name):
        self.name = name

    def __repr__(self):
        return f"{type(self).__name__}({self.name!r})"

    @property
    def corners(self):
        return self.sides

    @classmethod
    def unnamed(cls):
        return cls("?")


class Square(Shape):
    sides = 4

    def __init__(self, name):
        super().__init__(name * 2)

    def __add__(self, other):
        return self.sides + other

    def __len__(self):
        return self.sides


square = Square.unnamed()
assert (repr(square), square.corners, square + 1, len(square)) == ("Square('??')", 4, 5, 4)
assert (
    isinstance(square, (int, Shape)) and isinstance(True, int) and type(1.0) is float and not hasattr(square, "radius")
)

log = []


class Quiet:
    def __enter__(self):
        return "entered"

    def __exit__(self, kind, error, trace):
        log.append(str(error))
        return kind is KeyError


class Problem(ValueError):
    pass


def risky(divisor):
    try:
        if divisor < 0:
            raise Problem("negative")
        result = 1 / divisor
    except (ZeroDivisionError, KeyError):
        return "zero"
    else:
        return result
    finally:
        log.append("done")


with Quiet() as state:
    raise KeyError
assert (state, risky(0), risky(2), raised(lambda: risky(-1))) == ("entered", "zero", 0.5, "Problem")
assert log == ["", "done", "done", "done"]

for i in range(10):
    if i % 2:
        continue
    if i > 4:
        break
else:
    i = None
while i < 8:
    i += 1
else:
    i *= 2
assert i == 16


def endless():
    return endless()


assert (
    raised(endless) == "RecursionError"
    and raised(lambda: [1][1]) == "IndexError"
    and raised(lambda: math.sqrt(-1)) == "ValueError"
)
assert list(itertools.product((0, 1), repeat=2))[2] == (1, 0) and len(list(itertools.permutations(range(4), 2))) == 12
assert functools.reduce(lambda x, y: x * y, [2, 3], 4) == math.prod([2, 3, 4]) == functools.partial(max, 24)(1)
assert math.isclose(math.log(8, 2), 3) and (math.floor(-0.5), math.ceil(0.5), math.gcd(12, 18)) == (-1, 1, 6)
