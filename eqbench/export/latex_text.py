"""Any text, and tables of it, in a form that pdflatex accepts."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

from eqbench.export.typeset.boxes import text_width
from eqbench.wording import one_line

# What the exported LaTeX relies on. Every TeX distribution has these.
PACKAGES = r"""\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage{amsmath}
\usepackage{array,booktabs,longtable}
\usepackage{graphicx}"""

_LOWER_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho varsigma sigma tau "
    "upsilon varphi chi psi omega"
)
_UPPER_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SIGNS = "times cdot cdot leq geq approx neq infty surd rightarrow emptyset emptyset"
MATH_COMMANDS = {
    character: f"\\{command}"
    for characters, commands in (
        ("αβγδεζηθικλμνξοπρςστυφχψω", _LOWER_GREEK),
        ("ΓΔΘΛΞΠΣΥΦΨΩ", _UPPER_GREEK),
        ("×⋅∙≤≥≈≠∞√→∅⌀", _SIGNS),
    )
    for character, command in zip(characters, commands.split(), strict=True)
}

_SPELLINGS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # After \\ or \toprule, a bare bracket or star would be read as an option.
    **{character: f"{{{character}}}" for character in "[]*"},
    **{character: f"${command}$" for character, command in MATH_COMMANDS.items()},
    **{
        raised: rf"\textsuperscript{{{plain}}}"
        for raised, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", [*"0123456789", "--"], strict=True)
    },
    **{lowered: rf"\textsubscript{{{digit}}}" for digit, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)),
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "−": "$-$",
    "′": "$'$",
    "∆": r"$\Delta$",
    "⁄": "/",
}
_BUILT_IN = re.compile(r"[ -~¡-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-ž–—‘’“”„…‰€•]")
_UNBROKEN = 4
_LINE_LENGTH = 60
_LINES_ON_A_PAGE = 30
# pdflatex has no font for these characters. They stay in the source, where XeLaTeX and LuaLaTeX can use them.
_NO_FONT = r"\ifdefined\Umathcode {}\else{{[\ldots]}}\fi{{}}"


def escape(text: str, room: float = 9.0) -> str:
    """Text that stays text. Characters that pdflatex cannot print, such as Chinese, show as [...].

    A word wider than `room` ems may break.
    """
    return " ".join(_escaped_word(word, room) for word in unicodedata.normalize("NFC", one_line(text)).split(" "))


def is_printable(text: str) -> bool:
    return all(_spelled(character) is not None for character in one_line(text))


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    shares: Sequence[float],
    *,
    numbers_from: int | None = None,
    caption: str | None = None,
) -> str:
    """A booktabs table as wide as the text. The cells and the caption are already LaTeX.

    `shares` are the relative widths of the columns, and those from `numbers_from` on are aligned right.
    A table that might not fit a page is a longtable; the others also work in two-column papers.
    """
    first_number = len(shares) if numbers_from is None else numbers_from
    fractions = [share / sum(shares) for share in shares]
    columns = "".join(
        rf"  >{{\ragged{'right' if position < first_number else 'left'}\arraybackslash\hspace{{0pt}}}}"
        rf"p{{\dimexpr{fraction - 0.0005:.4f}\linewidth-2\tabcolsep}}" + "\n"
        for position, fraction in enumerate(fractions)
    )
    rows = list(rows)
    heading, *body = (" & ".join(cells) + r" \\" for cells in (headings, *rows))
    head = [r"\toprule", heading, r"\midrule"]
    captions = [] if caption is None else [rf"\caption{{{caption}}}"]
    if sum(_lines_of(cells, fractions) for cells in rows) > _LINES_ON_A_PAGE:
        first_head = [rf"{captions[0]} \\", *head, r"\endfirsthead"] if captions else []
        return environment("longtable", f"{{\n{columns}}}", *first_head, *head, r"\endhead", *body, r"\bottomrule")
    tabular = environment("tabular", f"{{\n{columns}}}", *head, *body, r"\bottomrule")
    if captions:
        return environment("table", "[!htbp]", r"\centering", *captions, r"\smallskip", tabular)
    return environment("center", "", tabular)


def environment(name: str, arguments: str, *lines: str) -> str:
    return "\n".join([rf"\begin{{{name}}}{arguments}", *lines, rf"\end{{{name}}}"])


def _lines_of(cells: Sequence[str], fractions: Sequence[float]) -> int:
    """Roughly how many lines a row takes up."""
    lengths = (len(re.sub(r"\\[a-zA-Z]+|[{}$]", "", cell)) for cell in cells)
    return max(1 + int(length / (_LINE_LENGTH * fraction)) for length, fraction in zip(lengths, fractions, strict=True))


def _escaped_word(word: str, room: float) -> str:
    if text_width(word) > room and len(word) > _UNBROKEN:
        # A long name or a link would run out of its column. It breaks at punctuation if it can.
        pieces = re.split(r"(?<=[_/)）])(?=.)|(?<=.)(?=[(（])", word)
        if len(pieces) == 1:
            pieces = [word[start : start + _UNBROKEN] for start in range(0, len(word), _UNBROKEN)]
        return r"\allowbreak{}".join(_escaped_word(piece, room) for piece in pieces)
    runs = ((printable, "".join(run)) for printable, run in groupby(word, is_printable))
    return "".join(
        "".join(filter(None, map(_spelled, run))) if printable else _NO_FONT.format(run) for printable, run in runs
    )


def _spelled(character: str) -> str | None:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if _BUILT_IN.match(character):
        return character
    # Full-width brackets, ℃ and rarer accents have plainer forms.
    plainer = [one for one in unicodedata.normalize("NFKD", character) if not unicodedata.combining(one)]
    if plainer == [character]:
        return None
    spellings = [spelling for one in plainer if (spelling := _spelled(one)) is not None]
    return "".join(spellings) if len(spellings) == len(plainer) else None
