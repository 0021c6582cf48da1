"""Users' names and words in LaTeX, where they stay text.

Everything compiles with pdflatex and amsmath alone, except letters of scripts other than Latin
and Greek, which are left for LuaLaTeX. A character that neither could show is written `[U+2603]`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import groupby


def _commands(characters: str, names: str) -> dict[str, str]:
    return {c: f"\\{name}" for c, name in zip(characters, names.split(), strict=True)}


GREEK = _commands(
    "αβγδεϵζηθϑικλμνξπϖρϱσςτυφϕχψωΓΔΘΛΞΠΣΥΦΨΩ",
    "alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda mu nu xi"
    " pi varpi rho varrho sigma varsigma tau upsilon varphi phi chi psi omega"
    " Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
)
SIGNS = _commands(
    "\\~≤≥≠≈±×÷·→←↔⇒∞∂∑∏∈∩∪∅⊂⊆∣⊥ℓ…",
    "backslash sim le ge ne approx pm times div cdot rightarrow leftarrow leftrightarrow Rightarrow"
    " infty partial sum prod in cap cup emptyset subset subseteq mid perp ell ldots",
)
ACCENTS = _commands(
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c",
    "grave acute hat tilde bar breve dot ddot mathring check",
)
TEXT_SIGNS = _commands(
    "\\~^<>|`",
    "textbackslash textasciitilde textasciicircum textless textgreater textbar textasciigrave",
)
# TeX has no commands for the Greek letters that look like Latin ones.
_LOOKALIKES = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΧοµ−", "ABEZHIKMNOPTXoμ-")
# What pdflatex reads in its default font encoding, and what more it reads in T1.
_READABLE = re.compile(
    "[¡-ª¬®-º¼-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİ-ķĹ-ľŁ-ňŌ-ťŨ-űŴ-žǍ-ǔȘ-ț‐-—‘’“”†‡•‰€™℃№]"
)
_READABLE_IN_T1 = "«»ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ‚„‹›"
# Unicode's blocks of scripts, less those of Latin, Greek, phonetics and signs.
OTHER_SCRIPTS = re.compile(
    r"[\u0400-\u1aaf\u1b00-\u1cff\u2c80-\ua6ff\ua800-\ud7ff\uf900-\ufaff\ufb1d-\ufdff"
    r"\ufe70-\ufefc\uff66-\uffdc\U00010000-\U0001bfff\U0001e000-\U0003ffff]"
)
# The marks that mathematics has no accents for: hook, horn, dot, comma, cedilla and bar below.
_MARKS = {
    "\u0309": r"\overset{{}_{?}}{%s}",
    "\u031b": r"%s\!\text{'}",
    "\u0323": r"\underset{\cdot}{%s}",
    "\u0326": r"\underset{\text{'}}{%s}",
    "\u0327": r"\underset{\text{'}}{%s}",
    "\u0331": r"\underset{\text{-}}{%s}",
} | {mark: command + "{%s}" for mark, command in ACCENTS.items()}
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_ESCAPED = {c: f"\\{c}" for c in "#$%&_{}"} | {'"': r'\texttt{"}'}
_IN_MATH = (
    {c: f"{{{c}}}" for c in "!()*+,/:;<=>?@[]|"}
    | {c: f"{{{command}}}" for c, command in (GREEK | SIGNS).items()}
    | {" ": r"\ ", "-": r"\text{-}", "'": r"\text{'}", "^": r"\hat{\ }", "`": r"\grave{\ }"}
    | {chr(c): f"{{}}_{{{chr(digit)}}}" for c, digit in _SUBSCRIPTS.items()}
    | _ESCAPED
)
_IN_TEXT = {c: f"{command}{{}}" for c, command in TEXT_SIGNS.items()} | _ESCAPED
_IN_TEXT |= {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\t": " "}  # `\\` reads [ and *
_SUBSCRIPTED = re.compile(r"([^\W\d_]+)_?([0-9]+)|([^\W\d_])_([^\W_]+)")


@lru_cache(maxsize=1 << 14)
def name_latex(name: str) -> str:
    r"""Return a name for math mode: a letter in italics, a word upright, last digits lowered.

    >>> print(*map(name_latex, ["X", "X1", "β_t", "blood pressure", "50%"]))
    X X_{1} \beta_{t} \mathrm{blood\ pressure} \mathrm{50\%}
    """
    name = _normal(name)
    if found := _SUBSCRIPTED.fullmatch(name.translate(_SUBSCRIPTS)):
        stem, index = filter(None, found.groups())
        return f"{name_latex(stem)}_{{{index if _is_digits(index) else name_latex(index)}}}"
    if _is_digits(name):
        return rf"\mathit{{{name}}}"  # upright, it would read as a number
    if len(name) == 1 and name.isascii() and name.isalpha():
        return name
    return GREEK.get(name) or word_latex(name)


def word_latex(word: str) -> str:
    """Return a word for math mode, upright and letter for letter."""
    pieces: list[str] = []
    for is_text, run in groupby(_normal(word), _needs_text_mode):
        letters = "".join(run)
        pieces += [rf"\text{{{text_latex(letters)}}}"] if is_text else map(_math_letter, letters)
    return rf"\mathrm{{{''.join(pieces)}}}"


def value_latex(value: str) -> str:
    """Return a variable's value for math mode."""
    return value if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", value) else word_latex(value)


def text_latex(text: str) -> str:
    r"""Return words for text mode, letter for letter.

    >>> print(text_latex(r"5% of \input{x}"))
    5\% of \textbackslash{}input\{x\}
    """
    escaped = "".join(map(_text_letter, _normal(text)))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped)  # doubled, these would join into one sign


def distinct_symbols(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    r"""Return a symbol for each name, and never one for two. Those in `chosen` are kept.

    >>> print(*distinct_symbols(["X1", "X_1", "Y1"], {}).values())
    \mathrm{X1} \mathrm{X\_1} Y_{1}
    """
    symbols = {name: chosen.get(name) or name_latex(name) for name in names}
    for plainer in (word_latex, _spelled_out):
        uses = Counter(symbols.values())
        for name, symbol in symbols.items():
            if uses[symbol] > 1 and name not in chosen:
                symbols[name] = plainer(name)
    return symbols


def code_point(letter: str) -> str:
    """Return what stands for a character that cannot be shown."""
    return f"[U+{ord(letter):04X}]"


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_LOOKALIKES)


def _is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _spelled_out(name: str) -> str:
    return word_latex("".join(c if c.isascii() else code_point(c) for c in name))


def _needs_text_mode(letter: str) -> bool:
    if letter.isascii() or letter in _IN_MATH:
        return False
    if _READABLE.match(letter) or letter in _READABLE_IN_T1:
        return True
    is_letter = unicodedata.category(letter) in ("Ll", "Lu", "Lo", "Lm", "Mn", "Mc")
    return is_letter and bool(OTHER_SCRIPTS.match(letter))


def _math_letter(letter: str) -> str:
    if letter in _IN_MATH or (letter.isascii() and letter.isprintable()):
        return _IN_MATH.get(letter, letter)
    base, *marks = list(unicodedata.normalize("NFD", letter).translate(_LOOKALIKES))
    if not (base in _IN_MATH or (base.isascii() and base.isalpha())) or set(marks) - _MARKS.keys():
        return "".join(map(_math_letter, code_point(letter)))
    latex = _IN_MATH.get(base, base)
    for mark in marks:
        latex = _MARKS[mark] % latex
    return latex


def _text_letter(letter: str) -> str:
    if letter in _IN_TEXT:
        return _IN_TEXT[letter]
    if letter in _READABLE_IN_T1:
        return rf"{{\fontencoding{{T1}}\selectfont {letter}}}"
    if (letter.isascii() and letter.isprintable()) or _needs_text_mode(letter):
        return letter
    return rf"\ensuremath{{\mathrm{{{_math_letter(letter)}}}}}"
