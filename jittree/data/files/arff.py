"""ARFF, and KEEL's dialect of it, which adds @inputs, @outputs and <null>.

Parsed here because SciPy's reader takes no sparse rows or strings, and liac-arff no dates.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from jittree.data.files.declared import Attribute, declared_grid
from jittree.data.files.delimited import read_delimited
from jittree.data.files.grid import Grid
from jittree.data.files.header import Row
from jittree.data.files.options import Options
from jittree.data.files.text import read_lines

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_COMMENT = re.compile(rf"({_QUOTED})|(?<![^\s'\"}}])%.*")
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,\t]*+) *+(\s*+,|\t|$)""")
_ENTRY = re.compile(rf"""\s*+(\d{{1,9}})\s++({_QUOTED}|[^,'"]++)\s*+(?:,|$)""")
_ATTRIBUTE = re.compile(rf"""({_QUOTED}|[^\s{{'"][^\s{{]*+)\s*(.*)""")
_NUMERIC = re.compile(r"(?i:numeric|real|integer)\s*(?:[\[(].*[\])])?")
_WEIGHT = re.compile(r"\{[\d.]+\}")
_DEFAULT_DATE = "yyyy-MM-dd'T'HH:mm:ss"
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# From the letters of Java's SimpleDateFormat to strptime's.
_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "EEEE": "%A",
    "EEE": "%a",
    "y": "%Y",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "SSS": "%f",
    "a": "%p",
    "Z": "%z",
    "X": "%z",
    "z": "%Z",
}


def read_dat(path: Path, options: Options) -> Grid:
    """Plain tables are often named .dat too."""
    _, first = next(_statements(path, options), (0, ""))
    is_keel = first.lower().startswith(("@relation", "@attribute"))
    return (read_arff if is_keel else read_delimited)(path, options)


def read_arff(path: Path, options: Options) -> Grid:
    statements = _statements(path, options)
    attributes: list[Attribute] = []
    roles: dict[str, list[str]] = {}
    for line, text in statements:
        word = text.split(maxsplit=1)[0]
        keyword, rest = word.lower(), text[len(word) :].strip()
        if keyword == "@data" and attributes:
            break
        if keyword == "@attribute":
            attributes.append(_attribute(rest, line))
        elif keyword in ("@inputs", "@input", "@outputs", "@output"):
            roles[keyword.removesuffix("s")] = [name for name in _values(rest, line) if name]
        elif keyword != "@relation":
            raise ValueError(f"line {line}: expected an @attribute, not {text[:30]!r}")
    else:
        raise ValueError("the file has no @data line")
    outputs = roles.get("@output", [])
    names = [attribute.name for attribute in attributes]
    if roles.get("@input") and not outputs:
        outputs = [name for name in names if name not in roles["@input"]]
    inputs = [name for name in roles.get("@input") or names if name not in outputs]
    return declared_grid(attributes, _rows(statements, attributes), inputs + outputs, options)


def _statements(path: Path, options: Options) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(read_lines(path, options.encoding), 1):
        if statement := (_COMMENT.sub(r"\1", text) if "%" in text else text).strip():
            yield line, statement


def _attribute(text: str, line: int) -> Attribute:
    if not (match := _ATTRIBUTE.fullmatch(text)):
        raise ValueError(f"line {line}: an attribute needs a name and a type")
    name, kind = _unquote(match[1]), match[2]
    if kind.startswith("{") and kind.endswith("}"):
        return Attribute(name, "text", tuple(_values(kind[1:-1], line)))
    if _NUMERIC.fullmatch(kind):
        return Attribute(name, "number")
    if kind.lower() == "string":
        return Attribute(name, "text")
    if kind.lower().split()[:1] == ["date"]:
        date_format = _date_format(_unquote(kind[4:]) or _DEFAULT_DATE, line)
        return Attribute(name, "datetime", date_format=date_format)
    raise ValueError(
        f"line {line}: the type of {name!r} must be numeric, string, date or {{a list of values}}, "
        f"not {kind[:30]!r}"
    )


def _date_format(pattern: str, line: int) -> str:
    def translate(part: re.Match[str]) -> str:
        if part[1] is not None:
            return part[1]
        if field := _DATE_FIELDS.get(part[0]) or _DATE_FIELDS.get(part[2]):
            return field
        raise ValueError(f"line {line}: {part[0]!r} in the date format is not supported")

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", translate, pattern.replace("%", "%%"))


def _unquote(value: str) -> str:
    value = value.strip()
    if not value.startswith(("'", '"')):
        return "?" if value == "<null>" else value
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])


def _values(text: str, line: int) -> list[str]:
    if not any(mark in text for mark in "'\"\t<"):
        return [value.strip() for value in text.split(",")]
    values, position = [], 0
    while match := _VALUE.match(text, position):
        values.append(_unquote(match[1]))
        if not match[2]:
            return values
        position = match.end()
    raise ValueError(f"line {line}: a quote is never closed, or no comma follows it")


def _rows(statements: Iterator[tuple[int, str]], attributes: list[Attribute]) -> Iterator[Row]:
    # A sparse row leaves out zeros, and a nominal attribute's zero is its first value.
    zeros = ["0" if a.kind == "number" else next(iter(a.levels), "?") for a in attributes]
    for line, text in statements:
        if text.endswith("}") and "," in text and _WEIGHT.fullmatch(text.split(",")[-1].strip()):
            raise ValueError(f"line {line} ends in a row weight. Make it an attribute or remove it")
        if text.startswith("{"):
            yield Row(line, _sparse_values(text, line, zeros))
            continue
        values = _values(text, line)
        if len(values) == 1 < len(attributes):
            values = [_unquote(value) for value in re.findall(rf"{_QUOTED}|\S+", text)]
        elif len(values) == len(attributes) + 1 and not values[-1]:
            values.pop()
        yield Row(line, values)


def _sparse_values(text: str, line: int, zeros: list[str]) -> list[str]:
    values, entries, position = zeros.copy(), text[1:-1].strip(), 0
    while (match := _ENTRY.match(entries, position)) and int(match[1]) < len(values):
        values[int(match[1])] = _unquote(match[2])
        position = match.end()
    if position < len(entries) or not text.endswith("}"):
        raise ValueError(
            f"line {line}: a sparse row is {{index value, ...}}, with indices 0 to {len(zeros) - 1}"
        )
    return values
