import matplotlib
import pytest
from hypothesis import HealthCheck, settings

from jittree._jit import team
from jittree.grow import crossovers

matplotlib.use("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

_BINNED = {"MIN_BINNED_ROWS": 0, "EXACT_BIN_COST": 0.0, "BOUNDED_BIN_COST": 0.0}
_SHARED = {"CHUNK_ROWS": 7, "SUBTREE_VALUES": 0, "SUBTREE_SHARE": 0.25, "FIRST_BUDGET": 50}
_SCREENED = {"SCREENED_KEYS": 2, "SCREENED_CLASSES": 0.0}
SEARCH_PATHS = {
    "sorted": {},
    "sorted-shared": _SHARED,
    "screened": _SCREENED,
    "histogram": _BINNED,
    "bounded": {**_BINNED, "BINS_PER_FEATURE": 6, "MOST_OPENED": 2.0},
    "bounded-shared": {**_BINNED, **_SHARED, "BINS_PER_FEATURE": 9, "MOST_OPENED": 2.0},
    "bounded-screened": {**_BINNED, **_SCREENED, "BINS_PER_FEATURE": 6, "MOST_OPENED": 2.0},
    "bounded-then-sorted": {**_BINNED, "BINS_PER_FEATURE": 6, "MOST_OPENED": 0.006},
}


@pytest.fixture
def take_path(monkeypatch):
    """A function that sends small tables down one of the paths that big ones take."""

    def take(name):
        monkeypatch.undo()
        for constant, value in SEARCH_PATHS[name].items():
            monkeypatch.setattr(crossovers, constant, value)
        if name.endswith("shared"):
            monkeypatch.setattr(team, "PARALLEL_VALUES", 0)

    return take


@pytest.fixture(params=SEARCH_PATHS)
def search_path(request, take_path):
    take_path(request.param)
    return request.param
