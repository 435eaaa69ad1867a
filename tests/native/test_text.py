"""The tokeniser reads each number to the bit that Python's float gives."""

import math
import random
from decimal import Decimal, localcontext

import numpy as np
import pytest

from refsvm.native.text import TokenError, tokenize


def assert_read_as_float(numbers):
    numbers = [number for number in numbers if math.isfinite(float(number))]
    tokens = tokenize("\n".join(f"{number} 1:{number}" for number in numbers).encode())
    for read in (tokens.labels, tokens.values):
        pairs = zip(numbers, read.tolist(), strict=True)
        assert [number for number, value in pairs if value.hex() != float(number).hex()] == []


def random_doubles(count):
    doubles = np.frombuffer(np.random.default_rng(0).bytes(8 * count))
    return doubles[np.isfinite(doubles)].tolist()


def test_random_decimal_strings():
    source = random.Random(0)

    def digits(least):
        return "".join(source.choices("00123456789", k=source.randint(least, 13)))

    def number():
        body = source.choice([digits(1), f"{digits(1)}.{digits(0)}", f".{digits(1)}"])
        power = source.choice(
            ["", f"e{source.randint(-30, 30)}", f"E{source.randint(-340, 310):+}"]
        )
        return source.choice(["", "+", "-"]) + body + power

    assert_read_as_float([number() for _ in range(10_000)])


def test_doubles_as_programs_print_them():
    formats = ("", ".17g", ".8g", "g")
    assert_read_as_float([format(x, each) for x in random_doubles(2000) for each in formats])


def test_the_edges_of_float64():
    assert_read_as_float([
        "-0", "0e999999999999999999999", "1e-999999999999999999999", "4.9e-324", "2.4e-324",
        "2.2250738585072011e-308", "1.7976931348623157e308", "9007199254740993", "1e22", "1e23",
        "18446744073709551617", "0." + "0" * 2000 + "7e2000", "3" * 2000 + "e-2000",
    ])  # fmt: skip


@pytest.mark.parametrize("nudge", [-1, 0, 1])
@pytest.mark.parametrize("place", [40, 900])
def test_numbers_at_and_beside_a_tie_between_two_doubles(nudge, place):
    with localcontext(prec=2000):
        ties = [(Decimal(x) + Decimal(math.nextafter(x, 0))) / 2 for x in random_doubles(100)]
        assert_read_as_float([str(t + Decimal(nudge).scaleb(t.adjusted() - place)) for t in ties])


@pytest.mark.parametrize(
    "number",
    ["", ".", "-", "1e", "1e+", "+-1", "1.2.3", "1,5", "1_0", "0x10", "nan", "inf", "2e308"],
)
def test_what_is_no_finite_number_is_refused_with_its_place(number):
    with pytest.raises(TokenError) as refusal:
        tokenize(f"1 1:1\n\n1 2:{number} 3:1\n".encode())
    assert (refusal.value.line, refusal.value.token) == (3, f"2:{number}")
