"""Settles which word lists a corpus needs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from hran.text.details.lexicon import UNLISTED, Lexicon, Sort, is_in, is_word
from hran.text.details.scripts import HAN, HIRAGANA, LETTERS

# By the first word of the Unicode names of their letters, and the likeliest first.
LISTED = {
    "LATIN": "de es fr pt it nl pl tr sv da nb fi cs ro hu id ms ca sk sl hbs lt lv et tl sq is",
    "CYRILLIC": "ru uk bg mk",
    "GREEK": "el",
    "ARABIC": "ar fa",
    "HEBREW": "he",
    "DEVANAGARI": "hi",
    "ARMENIAN": "hy",
    "GEORGIAN": "ka",
    "MALAYALAM": "ml",
}
SAMPLED_TURNS = 4000
SAMPLED_WORDS = 400
LIKELIEST = 3  # loading a list takes a while, so a few stray words are tried on these alone
STRAY, FOREIGN = 0.03, 0.2  # shares of the sample that no list has yet
FITS, FITS_PLAINLY = 0.6, 0.9  # shares of those words that a list has


def _share(words: Counter[str], language: str) -> float:
    """Names, which every list has some of, must not speak for a language."""
    known = [word for word in words if is_in(language, word)]
    plain = sum(words[word] for word in known if is_word(language, word))
    total = sum(words[word] for word in known)
    return total / words.total() if 3 * plain > total else 0


def _best_list(words: Counter[str], is_foreign: bool) -> str | None:
    scripts = Counter(unicodedata.name(word[0], "?").split()[0] for word in words)
    candidates = LISTED.get(scripts.most_common(1)[0][0], "").split()
    best, best_share = None, FITS
    for language in candidates if is_foreign else candidates[:LIKELIEST]:
        if (share := _share(words, language)) > best_share:
            best, best_share = language, share
        if share >= FITS_PLAINLY:
            break
    return best


def settle_languages(turns: Sequence[str]) -> list[str]:
    """English is always among them, and Chinese needs no entry: its script tells."""
    text = "\n".join(turn[:1000] for turn in turns[:: 1 + len(turns) // SAMPLED_TURNS])
    found = (
        word for word in re.findall(f"<\\w+>|({LETTERS})", text) if word and word == word.lower()
    )
    counts = Counter(word for word in found if not any(map(str.isdigit, word)))
    languages, english = ["en"], Lexicon(["en"])
    sample = Counter(dict(counts.most_common(SAMPLED_WORDS)))
    unknown = Counter(
        {w: n for w, n in sample.items() if english.sort(w) is Sort.NAME and not is_in("en", w)}
    )
    han, kana = (len(re.findall(f"[{script}]", text)) for script in (HAN, HIRAGANA))
    total = sample.total() + han + kana
    while len(unknown) >= 3 and unknown.total() > STRAY * total:
        is_foreign = unknown.total() > FOREIGN * total
        if (language := _best_list(unknown, is_foreign)) is None:
            languages += [UNLISTED] * is_foreign
            break
        languages.append(language)
        unknown = Counter({w: n for w, n in unknown.items() if not is_in(language, w)})
    return languages + ["ja"] * (4 * kana > han)
