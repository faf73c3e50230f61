"""One column of text, reduced to its distinct spellings so that each is examined once."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jittree.data.files.options import ColumnType, type_setting

MISSING = ("", "?")
# Missing among numbers, dates and booleans. In text, "NA" may be Namibia and "None" a level.
MISSING_UNLESS_TEXT = (
    *("NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT"),
    *("NULL", "Null", "null", "None", "none"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),  # a formula without a result
)

_STRAY_SHARE = 0.05
_FITTING_SPELLINGS_PER_STRAY = 10


@dataclass(frozen=True)
class Cells:
    name: str
    spellings: pa.Array  # distinct, trimmed, and none of them a missing marker
    codes: np.ndarray  # per row, its position in `spellings`, or -1 where missing
    line_of: Callable[[int], int]  # from a row to its line in the file

    @classmethod
    def from_text(cls, name: str, text: pa.ChunkedArray, line_of: Callable[[int], int]) -> "Cells":
        raw = pc.dictionary_encode(text.cast(pa.large_string()).combine_chunks())
        tidy = pc.utf8_trim(pc.utf8_trim_whitespace(raw.dictionary), "\0")
        if pc.all(pc.string_is_ascii(tidy)).as_py() is False:
            tidy = pa.array([unicodedata.normalize("NFC", cell) for cell in tidy.to_pylist()])
        merged = pc.dictionary_encode(tidy)
        codes = merged.indices.take(raw.indices).fill_null(-1).to_numpy()
        return cls(name, merged.dictionary, codes, line_of)

    def without(self, markers: tuple[str, ...]) -> "Cells":
        """The same column with these spellings counted as missing."""
        kept = ~np.asarray(pc.is_in(self.spellings, pa.array(markers, self.spellings.type)))
        renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return Cells(self.name, self.spellings.filter(kept), renumbered[self.codes], self.line_of)

    def matching(self, pattern: str) -> np.ndarray:
        return np.asarray(pc.match_substring_regex(self.spellings, f"^(?:{pattern})$"))

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.spellings) + 1)[1:]

    def nearly_all(self, fits: np.ndarray) -> bool:
        """Whether the spellings that do not fit look like slips, rather than like levels."""
        if fits.all() or not fits.any():
            return bool(fits.any())
        counts = self.counts()
        fitting, strays = counts[fits].sum(), counts[~fits].sum()
        return bool(
            (strays == 1 and fitting >= 3)
            or strays <= _STRAY_SHARE * (fitting + strays)
            or fits.sum() >= _FITTING_SPELLINGS_PER_STRAY * (~fits).sum()
        )

    def first(self, chosen: np.ndarray) -> tuple[str, str]:
        """The first cell with a chosen spelling: where it is, in words, and its value."""
        row = int(np.append(chosen, False)[self.codes].argmax())
        place = f"line {self.line_of(row)}, column {self.name!r}"
        return place, self.spellings[int(self.codes[row])].as_py()

    def require(self, fits: np.ndarray, kind: ColumnType) -> None:
        if not fits.all():
            place, value = self.first(~fits)
            raise ValueError(
                f"{place}: {value!r} is not a {kind}. Correct it, count it as missing with "
                f"missing_values={[value]!r} (--missing-value={value!r}), "
                f"or keep the column as text with {type_setting(self.name, 'text')}"
            )

    def spread(self, values: np.ndarray | pd.api.extensions.ExtensionArray) -> pd.Series:
        """From a value per spelling to a value per row."""
        return pd.Series(pd.api.extensions.take(values, self.codes, allow_fill=True), copy=False)
