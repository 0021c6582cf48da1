"""The LaTeX that symid writes, as MathML, which browsers show with no script and no network."""

import re
import unicodedata
from functools import lru_cache
from html import escape
from itertools import groupby

from symid.rendering.latex_names import ACCENTS, GREEK, SIGNS, TEXT_SIGNS
from symid.rendering.latex_parser import FENCES, FONTS, SPACES, TEXTS, Tex, parse_latex, split

_LETTERS = {command: c for c, command in [*(GREEK | SIGNS).items(), *TEXT_SIGNS.items()]}
_LETTERS |= {f"\\{c}": c for c in "#$%&_{}"} | {"\\ ": "\xa0", " ": "\xa0", "\\!": ""}
_LETTERS |= {"\\int": "∫", "\\sim": "~", "\\selectfont": ""}
_MARKS = {command: mark for mark, command in ACCENTS.items()}
_SILENT = {" ", "\n", "\\!"}
_OPERATORS = {"-": "−", "*": "∗"}
_ALPHABETS = {"\\mathbf": "BOLD", "\\mathcal": "SCRIPT", "\\mathbb": "DOUBLE-STRUCK"}
_SCRIPTS = {"_": "msub", "^": "msup", "\\overset": "mover", "\\underset": "munder"}
_ALIGNED = re.compile(r"\s*\\begin\{aligned\}(.*)\\end\{aligned\}\s*", re.DOTALL)


@lru_cache(maxsize=1 << 10)
def math_html(latex: str, *, block: bool = False) -> str:
    r"""Return a `<math>` element. A command that symid never writes is shown by its name.

    >>> print(math_html(r"X_{1} \mid \mathrm{a{<}b}"))
    <math><mrow><msub><mi>X</mi><mn>1</mn></msub><mo>∣</mo><mtext>a&lt;b</mtext></mrow></math>
    """
    if found := _ALIGNED.fullmatch(latex):
        body = _table(parse_latex(found[1]), ' displaystyle="true"')
    else:
        body = _element(parse_latex(latex))
    return f'<math display="block">{body}</math>' if block else f"<math>{body}</math>"


def _table(group: Tex, attributes: str = "") -> str:
    rows = []
    for row in split(group):
        cells = split(row, "&")
        sides = ["right", "left"] * len(cells) if len(cells) > 1 else ["center"]
        padding = "0.25em 0" if attributes else "0"
        rows.append(
            "".join(
                f'<mtd columnalign="{side}" style="text-align: {side}; padding: {padding}">'
                f"{_element(cell)}</mtd>"
                for side, cell in zip(sides, cells, strict=False)
            )
        )
    return f"<mtable{attributes}>{''.join(f'<mtr>{row}</mtr>' for row in rows)}</mtable>"


def _element(tex: Tex) -> str:
    head, parts = tex
    if head == "{":
        return _row(parts)
    if head in FONTS or head in TEXTS or head in _MARKS:
        return _word(tex)
    if head in FENCES:
        size = "1.2em" if head.startswith("\\big") else "1.8em"
        sign = escape(_LETTERS.get(parts[0].head, parts[0].head))
        return f'<mo stretchy="true" symmetric="true" minsize="{size}" maxsize="{size}">{sign}</mo>'
    if head in _SCRIPTS:
        tag = "munder" if head == "_" and parts[0].head == "\\sum" else _SCRIPTS[head]
        base, script = parts if head in "_^" else reversed(parts)
        return f"<{tag}>{_element(base)}{_element(script)}</{tag}>"
    if head == "\\frac":
        return f"<mfrac>{''.join(map(_element, parts))}</mfrac>"
    if head == "\\substack":
        return _table(parts[0])
    if head in SPACES:
        return f'<mspace width="{SPACES[head]}em"></mspace>'
    letter = _LETTERS.get(head) or _OPERATORS.get(head, head)
    if letter.isdigit():
        return f"<mn>{letter}</mn>"
    if letter.isalpha() or len(letter) > 1:
        return f"<mi>{escape(letter)}</mi>"
    return (
        f'<mo stretchy="false">{letter}</mo>' if letter in "()[]" else f"<mo>{escape(letter)}</mo>"
    )


def _row(parts: tuple[Tex, ...]) -> str:
    if [part.head for part in parts] == ["="]:  # in braces, as in X{=}1, it has no space
        return '<mo lspace="0" rspace="0">=</mo>'
    elements: list[str] = []
    for kind, run in groupby((part for part in parts if part.head not in _SILENT), _kind):
        if kind == "number":
            elements.append(f"<mn>{''.join(part.head for part in run)}</mn>")
        elif kind == "prime":  # the sign is raised already; as a superscript it all but vanishes
            elements.append(f"<mtext>{'′' * len(list(run))}</mtext>")
        else:
            elements += map(_element, run)
    return elements[0] if len(elements) == 1 else f"<mrow>{''.join(elements)}</mrow>"


def _kind(tex: Tex) -> str:
    return "prime" if tex.head == "'" else "number" if tex.head in "0123456789." else ""


def _word(tex: Tex) -> str:
    text = unicodedata.normalize("NFC", _letters(tex))
    if tex.head in _ALPHABETS:
        text = "".join(_styled(letter, _ALPHABETS[tex.head]) for letter in text)
    is_italic = tex.head in ("\\mathit", "\\textit") or tex.head in _MARKS
    style = ' style="font-style: italic"' * is_italic
    return f"<mtext{style}>{escape(text)}</mtext>"


def _letters(tex: Tex) -> str:
    """Return the characters that an upright word was written for."""
    head, parts = tex
    if head == "\\fontencoding":
        return ""
    if not parts:
        return "" if head == "{" else _LETTERS.get(head, head)
    inside = [_letters(part) for part in parts]
    if head in _MARKS:
        return {"\\hat\xa0": "^", "\\grave\xa0": "`"}.get(
            head + inside[0], inside[0] + _MARKS[head]
        )
    if head in ("\\overset", "\\underset"):
        return inside[1] + {"?": "\u0309", "·": "\u0323", "-": "\u0331"}.get(inside[0], "\u0327")
    if head == "_":
        return inside[0] + "".join(
            chr(0x2080 + int(c)) if c in "0123456789" else c for c in inside[1]
        )
    return "".join(inside)


def _styled(letter: str, alphabet: str) -> str:
    case = "CAPITAL" if letter.isupper() else "SMALL"
    for prefix in ("MATHEMATICAL ", ""):  # some, such as ℝ, were in Unicode before the rest
        try:
            return unicodedata.lookup(f"{prefix}{alphabet} {case} {letter.upper()}")
        except KeyError:
            continue
    return letter
