"""A table as LaTeX, for the booktabs package."""

import re

from jittree.study.tables import Table

# pdfLaTeX stops at these, which it knows only as mathematics.
_MATHEMATICS = {
    "αβγδεζηθ": r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta",
    "ικλμνξοπρ": r"\iota \kappa \lambda \mu \nu \xi o \pi \rho",
    "ςστυφχψω": r"\varsigma \sigma \tau \upsilon \varphi \chi \psi \omega",
    "ΓΔΘΛΞΠΣΦΨΩ": r"\Gamma \Delta \Theta \Lambda \Xi \Pi \Sigma \Phi \Psi \Omega",
    "≤≥≠≈∞\N{MINUS SIGN}": r"\leq \geq \neq \approx \infty -",
}
# pandas escapes fewer, and LaTeX's default font encoding prints the others as different signs.
_ESCAPES = str.maketrans(
    {
        **{chr(code): " " for code in (*range(32), *range(127, 160))},  # control characters
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        # At the start of a row, these would be read as an argument of the line break before.
        **{sign: f"{{{sign}}}" for sign in "[*"},
        **{
            sign: f"${command}$"
            for signs, commands in _MATHEMATICS.items()
            for sign, command in zip(signs, commands.split(), strict=True)
        },
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",  # only the typewriter font has it in every encoding
    }
)


def to_latex(table: Table) -> str:
    is_text = table.is_text
    heading, *rows = (" & ".join(map(_cell, line, is_text)) + r" \\" for line in table.lines)
    alignment = "".join("l" if text else "r" for text in is_text)
    body = [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", ""])


def _cell(cell: str, is_text: bool) -> str:
    if not is_text:
        cell = cell.replace("-", "\N{MINUS SIGN}")
    return re.sub(r"([-,])(?=\1)", r"\1{}", cell.translate(_ESCAPES))  # "--" would be one dash
