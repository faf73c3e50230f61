"""Results on disk, in one SQLite file, whose transactions survive kills and concurrent runs.

A cell is one method on one fold. Its key is a hash of all that decides its outcome, so a changed
study cannot find a stale cell, and adds its own beside the old ones.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from jittree.study.digests import digest
from jittree.study.methods import REGISTERS
from jittree.study.record import FORMAT_VERSION, as_results
from jittree.study.results import Results
from jittree.study.units import Row, Unit

FILE_NAME = "results.sqlite"
_LOCK_WAIT_SECONDS = 120
_UNFINISHED = {"failure": "unfinished: run the study again to resume it"}
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS studies (
    number INTEGER PRIMARY KEY, key TEXT UNIQUE, last_run INTEGER, description TEXT, plan TEXT
);
CREATE TABLE IF NOT EXISTS cells (key TEXT PRIMARY KEY, failed INTEGER, outcome TEXT);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def load_results(folder: str | os.PathLike[str], study: int | None = None) -> Results:
    """The results that `compare(..., output=folder)` saved.

    A folder keeps every study that was run in it, numbered from 1. The default is the one that
    was started last. Cells that an interrupted study did not reach count as failures.
    """
    if not (Path(folder).expanduser() / FILE_NAME).is_file():
        raise FileNotFoundError(f"{folder} holds no results: it has no {FILE_NAME}")
    with open_store(folder) as store:
        return store.results(study)


def cell_keys(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[list[str]]:
    """For each unit, the key of each method's cell."""
    estimators = {id(method): method.estimator for unit in units for method in unit.family}
    methods = {identity: digest(estimator) for identity, estimator in estimators.items()}
    # An estimator holds only the name of a registered class, which may be the user's own.
    registered = [register.kinds for register in REGISTERS.values()]
    code = digest(settings["versions"], settings["source_hash"], registered)
    keys = []
    for dataset, fold, family in units:
        data = settings["data_hashes"][dataset.name]
        shared = digest(code, data, fold.train, fold.test)
        keys.append([digest(shared, methods[id(method)]) for method in family])
    return keys


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def start(self, description: Mapping[str, Any], plan: list[tuple[str, Row]]) -> None:
        """Record a study, with each cell's key and labels, as the latest."""
        texts = json.dumps(description), json.dumps(plan)
        with self._connection:
            self._connection.execute(
                "INSERT INTO studies (key, last_run, description, plan) "
                "VALUES (?, (SELECT coalesce(max(last_run), 0) + 1 FROM studies), ?, ?) "
                "ON CONFLICT (key) DO UPDATE SET last_run = excluded.last_run",
                (digest(texts), *texts),
            )

    def save(self, outcomes: Iterable[tuple[str, Row]]) -> None:
        with self._connection:
            self._connection.executemany(
                "INSERT INTO cells VALUES (?, ?, ?) ON CONFLICT (key) "
                "DO UPDATE SET failed = excluded.failed, outcome = excluded.outcome WHERE failed",
                [(key, "failure" in outcome, json.dumps(outcome)) for key, outcome in outcomes],
            )

    def finished(self) -> set[str]:
        """Failed cells are not among them, since the cause may have passed."""
        return {
            key for (key,) in self._connection.execute("SELECT key FROM cells WHERE NOT failed")
        }

    def rows(self, plan: Iterable[tuple[str, Row]]) -> list[Row]:
        outcomes = dict(self._connection.execute("SELECT key, outcome FROM cells"))
        return [
            labels | (json.loads(outcomes[key]) if key in outcomes else _UNFINISHED)
            for key, labels in plan
        ]

    def results(self, study: int | None) -> Results:
        found = self._connection.execute(
            "SELECT description, plan FROM studies WHERE number = coalesce(?, number) "
            "ORDER BY last_run DESC LIMIT 1",
            (study,),
        ).fetchone()
        if found is None:
            (count,) = self._connection.execute("SELECT count(*) FROM studies").fetchone()
            raise ValueError(f"there is no study {study or 1} in this folder, which holds {count}")
        description, plan = map(json.loads, found)
        return as_results(description, self.rows(plan))


@contextmanager
def open_store(folder: str | os.PathLike[str]) -> Iterator[Store]:
    path = Path(folder).expanduser() / FILE_NAME
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(
            sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level="IMMEDIATE")
        ) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise ValueError(
                    f"{path} has format version {version}, and this jittree reads up to "
                    f"{FORMAT_VERSION}: upgrade jittree, or choose another folder"
                )
            if version == 0:
                db.executescript(_SCHEMA)
            yield Store(db)
    except sqlite3.DatabaseError as error:
        raise OSError(f"cannot use {path}: {error}") from error
