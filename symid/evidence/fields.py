"""The arithmetic of `verify`: exact residues to decide, and ordinary numbers to show."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
PRIMES = (2_147_483_647, 2_147_483_629, 2_147_483_587)  # a product of two residues fits 64 bits


class Reals:
    """Floating-point numbers."""

    dtype: type = float

    def ratio(self, above: ArrayLike, below: int) -> Array:
        """Return whole numbers over a common denominator."""
        return np.asarray(np.asarray(above) / below, float)

    def number(self, value: Fraction) -> Array:
        """Return one number."""
        return self.ratio(value.numerator, value.denominator)

    def reduce(self, values: Any) -> Any:
        """Return sums or products as elements of the field."""
        return values

    def inverse(self, values: Any) -> Any:
        """Return the reciprocals, or raise `ZeroDivisionError`."""
        if not np.all(values):
            raise ZeroDivisionError
        return 1 / values

    def matmul(self, first: Array, second: Array) -> Array:
        """Return the matrix product."""
        return np.matmul(first, second)  # type: ignore[no-any-return]

    def scalar(self, value: Any) -> Any:
        """Return one element, in a form whose long products do not overflow."""
        return Decimal(float(value))


class Rationals(Reals):
    """Exact fractions, which are slow."""

    dtype = object

    def ratio(self, above: ArrayLike, below: int) -> Array:
        return np.asarray(np.asarray(above).astype(object) * Fraction(1, below))


class Residues(Reals):
    """Fractions modulo a prime. Where two residues differ, so do the fractions."""

    dtype = np.int64

    def __init__(self, prime: int) -> None:
        self.prime = prime

    def ratio(self, above: ArrayLike, below: int) -> Array:
        residues = np.asarray(np.asarray(above) % self.prime, np.int64)
        return np.asarray(residues * self.inverse(below % self.prime) % self.prime)

    def number(self, value: Fraction) -> Array:
        return self.ratio(value.numerator % self.prime, value.denominator)

    def reduce(self, values: Any) -> Any:
        return values % self.prime

    def inverse(self, values: Any) -> Any:
        if not np.all(values):
            raise ZeroDivisionError
        if not np.ndim(values):
            return pow(int(values), -1, self.prime)
        result = np.ones_like(values)
        for digit in f"{self.prime - 2:b}":  # Fermat's little theorem
            result = result * result % self.prime
            if digit == "1":
                result = result * values % self.prime
        return result

    def matmul(self, first: Array, second: Array) -> Array:
        # Sums of products of 16-bit halves are exact in floating point, where BLAS is fast.
        (a, b), (c, d) = (
            ((matrix >> 16).astype(float), (matrix & 0xFFFF).astype(float))
            for matrix in (first, second)
        )
        result = (a @ c).astype(np.int64) % self.prime
        for part in (a @ d + b @ c, b @ d):
            result = ((result << 16) + part.astype(np.int64)) % self.prime
        return result  # type: ignore[no-any-return]

    def scalar(self, value: Any) -> Any:
        return int(value)
