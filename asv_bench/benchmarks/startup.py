"""The wait for a first tree in a new process, imports included."""

import subprocess
import sys

FIT_IRIS = """
import jittree
from sklearn.datasets import load_iris
jittree.TreeClassifier().fit(*load_iris(return_X_y=True))
"""

# Iris is too small to reach the parallel kernels.
FIT_LARGE_TABLE = """
import jittree
import numpy as np
X = np.random.default_rng(0).random((200_000, 28), dtype=np.float32)
jittree.TreeClassifier().fit(X, X.sum(axis=1) > 14)
"""

# Two classes, a few and many each reach kernels of their own.
FIT_EVERY_CRITERION = """
import jittree
import numpy as np
X = np.random.default_rng(0).random((20_000, 5))
for name in jittree.criteria.names("classification"):
    for n_classes in (2, 3, 20):
        jittree.TreeClassifier(criterion=name, max_depth=3).fit(X, X[:, 0] * n_classes // 1)
for name in jittree.criteria.names("regression"):
    jittree.TreeRegressor(criterion=name, max_depth=3).fit(X, X[:, 0]).predict(X)
"""

USE_EMPTY_CACHE = """
import os, tempfile
cache = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = cache.name
"""


def run(code: str, setup: str = "") -> None:
    subprocess.run([sys.executable, "-c", setup + code], check=True)


class Cold:
    # Every sample compiles the engine, so take just one.
    rounds = 1
    repeat = 1
    warmup_time = 0

    def timeraw_compile_and_fit_iris(self) -> tuple[str, str]:
        return FIT_IRIS, USE_EMPTY_CACHE

    def timeraw_compile_and_fit_large_table(self) -> tuple[str, str]:
        return FIT_LARGE_TABLE, USE_EMPTY_CACHE

    def timeraw_compile_every_criterion(self) -> tuple[str, str]:
        return FIT_EVERY_CRITERION, USE_EMPTY_CACHE


class Warm:
    def setup(self) -> None:
        run(FIT_IRIS)  # Fills the disk cache.

    def timeraw_import_and_fit_iris(self) -> str:
        return FIT_IRIS
