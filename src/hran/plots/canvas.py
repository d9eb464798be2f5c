"""What the pictures share: a figure outside pyplot, fonts that cover the text, and saving."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hran.common.extras import require
from hran.common.files import StrPath, replacing
from hran.common.terminal import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
FONT = "DejaVu Sans"  # which comes with matplotlib
DPI = 150


def picture_format(path: StrPath) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise ValueError(f"{path} must end in .{', .'.join(FORMATS)} to be a picture")
    return suffix


def new_figure(width: float, height: float, **options: Any) -> Figure:
    figure: Figure = require("matplotlib.figure").Figure((width, height), DPI, **options)
    return figure


def save(figure: Any, path: StrPath) -> None:
    kind = picture_format(path)
    with replacing(path) as draft:
        figure.savefig(draft, format=kind, facecolor="white")


class Lettering:
    """Draws users' text as it is: never as mathematics, and never as empty boxes."""

    def __init__(self, texts: Iterable[str], size: float) -> None:
        self._fonts = require("matplotlib.font_manager")
        self._missing = {c for text in texts for c in printable(text) if not c.isspace()}
        families = [self._cover(self._fonts.findfont(FONT))]
        # matplotlib's own list is cached, so it lacks fonts that were installed since.
        paths = sorted(self._fonts.findSystemFonts()) if self._missing else []
        for path in sorted(paths, key=lambda name: ("Bold" in name, "Serif" in name)):
            families.append(self._cover(path))
        if letters := sorted(c for c in self._missing if unicodedata.category(c) == "Lo"):
            raise ValueError(
                f"no installed font has {''.join(letters[:5])}; install one that does, such as "
                "Noto Sans CJK for Chinese (apt install fonts-noto-cjk)"
            )
        self.font = self._fonts.FontProperties(family=list(filter(None, families)), size=size)
        self.style = {"fontproperties": self.font, "parse_math": False, "usetex": False}

    def _cover(self, path: str) -> str | None:
        """If the font has any of the missing characters, take it on and return its family."""
        try:
            font = self._fonts.get_font(path) if self._missing or "DejaVu" in path else None
        except OSError, RuntimeError:  # such as a font of colour bitmaps
            return None
        covered = {c for c in self._missing if font and font.get_char_index(ord(c))}
        if font is None or not (covered or font.family_name == FONT):
            return None
        if all(known.fname != path for known in self._fonts.fontManager.ttflist):
            self._fonts.fontManager.addfont(path)
        self._missing -= covered
        return str(font.family_name)

    def clean(self, text: str) -> str:
        """A symbol that no font has, such as an emoji, is written as its code point."""
        return "".join(f"U+{ord(c):X}" if c in self._missing else c for c in printable(text))

    def width(self, text: str) -> float:
        """In inches."""
        measure = require("matplotlib.textpath").text_to_path.get_text_width_height_descent
        return float(measure(text, self.font, ismath=False)[0]) / 72
