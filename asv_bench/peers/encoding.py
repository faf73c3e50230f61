"""Tables as the peers need them. This work is left out of their times."""

import numpy as np
import pandas as pd

from ..benchmarks.tables import Table


def with_numeric_dates(X: np.ndarray | pd.DataFrame) -> np.ndarray | pd.DataFrame:
    """Datetimes as seconds since the earliest, which float32 keeps apart better than epochs."""
    if isinstance(X, np.ndarray):
        return X
    dates = X.select_dtypes("datetime")
    return X.assign(**{name: (day - day.min()).dt.total_seconds() for name, day in dates.items()})


def with_category_codes(X: np.ndarray | pd.DataFrame) -> np.ndarray | pd.DataFrame:
    """Numbers only; a missing category stays missing."""
    if isinstance(X, np.ndarray):
        return X
    categories = X.select_dtypes(exclude=["number", "datetime"]).astype("category")
    codes = {name: column.cat.codes.where(column.notna()) for name, column in categories.items()}
    return with_numeric_dates(X).assign(**codes)


def with_plain_names(table: Table) -> pd.DataFrame:
    """One frame that ends in the class `y`, with no name or level that needs quotes."""
    frame = pd.DataFrame(table.X).assign(y=pd.Categorical(table.y))
    frame.columns = [*(f"x{i}" for i in range(frame.shape[1] - 1)), "y"]
    for name, column in frame.select_dtypes("category").items():
        frame[name] = column.cat.rename_categories(
            [f"v{i}" for i in range(len(column.cat.categories))]
        )
    return frame


def numeric_target(table: Table) -> np.ndarray:
    y = pd.Series(table.y)
    return (y.cat.codes if y.dtype == "category" else y).to_numpy()
