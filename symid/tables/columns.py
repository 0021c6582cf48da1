"""What a column of text holds, judged from all of its rows: numbers, truth values or labels."""

import re

import polars as pl

from symid.errors import DataError
from symid.tables.numbers import as_number, decimal_mark, telling_cells
from symid.tables.options import TableFile, option_advice
from symid.tables.survey import Cells, Survey, plain_number

MISSING = (
    *("NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NULL", "null", "\\N", ".", "?"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
# Among labels these could be one, such as Na for sodium. `.a` to `.z` are Stata's and SAS's.
_MISSING_NUMBER = r"(?i)^(?:[-–—]+|\.[a-z]|\.\.+|n[./]?a\.?|[-+]?nan|null|missing)$"
_ONLY_A_DECIMAL_POINT = re.compile(r"(?![-+]?[1-9]\d{0,2}\.\d{3}$)[-+]?\d*\.\d+")
_MOST_NUMBERS_AMONG_LABELS = 20


def typed_column(name: str, survey: Survey, cells: Cells, file: TableFile) -> pl.Expr:
    """Return the expression that reads a column, with null for each missing value."""
    cell, raw = pl.col(survey.place), survey.others.drop_nulls()
    if file.missing:
        cell = pl.when(~is_declared_missing(cell, file)).then(cell)
    if raw.is_empty() and not file.is_labelled(name):
        return _numbers(name, cell, raw, survey, cells, file)
    tidy = raw.str.strip_chars().str.replace_all("\u00a0", " ").str.normalize("NFC")
    absent = ["", *map(str, file.missing)]
    if file.is_labelled(name):
        return _labels(cell, raw, tidy, absent)
    present = ~tidy.is_in([*absent, *MISSING])
    spelt = as_number(tidy, ".").is_not_null() | as_number(tidy, ",").is_not_null()
    labels = tidy.filter(present).unique(maintain_order=True)
    words = tidy.filter(present & ~spelt & ~tidy.str.contains(_MISSING_NUMBER))
    numeric = survey.has_numbers or spelt.any()
    if labels.is_empty() or (numeric and words.is_empty()):
        return _numbers(name, cell, raw.filter(present & spelt), survey, cells, file)
    if not numeric and labels.str.to_lowercase().is_in(["true", "false"]).all():
        truths = tidy.filter(present).str.to_lowercase() == "true"
        return cell.replace_strict(raw.filter(present), truths, default=None)
    if numeric:
        _refuse_stray_words(name, words, int(spelt.sum()), survey, cells)
    elif len(labels) == 1 and "null" in tidy and "null" not in absent:
        raise DataError(
            f"In column {name!r}, 'null' could be missing, or the label opposite to {labels[0]!r}. "
            f"Pass --missing null, or for a label:\n    {option_advice('labels', name)}"
        )
    _refuse_units(name, labels)
    _refuse_twins(name, labels)
    return _labels(cell, raw, tidy, [*absent, *MISSING])


def is_declared_missing(cell: pl.Expr, file: TableFile) -> pl.Expr:
    """Return where a column holds one of the file's own missing values: -99.0 is -99 too."""
    text = cell.cast(pl.String)
    return plain_number(text).is_in(_codes(file)).fill_null(False) | text.is_in(list(file.missing))


def _codes(file: TableFile) -> list[float]:
    return (
        pl.Series(file.missing, dtype=pl.String)
        .cast(pl.Float64, strict=False)
        .drop_nulls()
        .to_list()
    )


def _labels(cell: pl.Expr, raw: pl.Series, tidy: pl.Series, absent: list[str]) -> pl.Expr:
    new = tidy.set(tidy.is_in(absent), None)
    changed = new.ne_missing(raw)
    return cell.replace(raw.filter(changed), new.filter(changed)) if changed.any() else cell


def _numbers(
    name: str, cell: pl.Expr, spelt: pl.Series, survey: Survey, cells: Cells, file: TableFile
) -> pl.Expr:
    """Return a column of numbers. `spelt` has the distinct ones that are not written plainly."""
    whole = survey.whole
    plain = cell.cast(pl.Int64, strict=False) if whole else plain_number(cell)
    if whole and spelt.is_empty():
        return plain
    source = pl.col(survey.place)
    proof = next(filter(_ONLY_A_DECIMAL_POINT.fullmatch, cells.first_cells(survey.place)), None)
    if cells.separator and not whole and (file.decimal == "," or not (file.decimal or proof)):
        # Even a plain 1.234 is in doubt.
        pointed = source.str.contains(".", literal=True) & plain_number(source).is_not_null()
        found = cells.body.select(source.filter(pointed).unique()).collect(engine="streaming")
        spelt = pl.concat([spelt, found.to_series().sort()])
    if spelt.is_empty():
        return plain
    own = ({".": proof} if proof else {}) | telling_cells(spelt)
    decimal = file.decimal or decimal_mark(name, own, cells.sample, cells.separator)
    values = as_number(spelt, decimal)
    if values.has_nulls():
        raise DataError(
            f"Column {name!r} holds {spelt.filter(values.is_null())[0]!r}, which is not a number "
            f"if the decimal mark is {decimal!r}. Correct it, or name the other mark:\n"
            f"    {option_advice('decimal', '.' if decimal == ',' else ',')}"
        )
    values = values.set(values.is_in(_codes(file)), None)
    if whole and ((values == values.round()) & (values.abs() < 2**53)).all():
        values = values.cast(pl.Int64)
    return pl.coalesce(cell.replace_strict(spelt, values, default=None), plain)


def _refuse_stray_words(
    name: str, words: pl.Series, spelt: int, survey: Survey, cells: Cells
) -> None:
    """Refuse to make a label of every measurement because a few cells hold words."""
    numbers = cells.body.select(plain_number(pl.col(survey.place)).drop_nulls().n_unique())
    distinct = spelt + numbers.collect(engine="streaming").item()
    if distinct > max(_MOST_NUMBERS_AMONG_LABELS, len(words)):
        word = words[0][:60]
        raise DataError(
            f"Column {name!r} holds numbers, but also {word!r}. Correct it, or pass one of:\n"
            f"    {option_advice('missing', word)}\n    {option_advice('labels', name)}"
        )


def _refuse_units(name: str, labels: pl.Series) -> None:
    """Refuse to make labels of measurements such as `70 kg` and `$12`."""
    if len(labels) <= _MOST_NUMBERS_AMONG_LABELS:
        return
    shapes = labels.str.replace(r"-?[0-9][0-9.,]*", "0").unique()
    if len(shapes) == 1 and shapes.str.contains(r"^(?:\p{Sc} ?0|0 ?[\p{L}\p{Sc}%°][^0-9]*)$").all():
        raise DataError(
            f"Column {name!r} holds numbers with a unit, such as {labels[0]!r}. Remove the unit, "
            f"or if they are labels:\n    {option_advice('labels', name)}"
        )


def _refuse_twins(name: str, labels: pl.Series) -> None:
    """Refuse to split a stratum over a slip in typing, and to merge genotypes such as Aa and aa."""
    keys = labels.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    if keys.is_duplicated().any():
        a, b, *_ = labels.filter(keys == keys.filter(keys.is_duplicated())[0])
        raise DataError(
            f"Column {name!r} holds both {a!r} and {b!r}. Spell them alike, or if they differ:\n"
            f"    {option_advice('labels', name)}"
        )
