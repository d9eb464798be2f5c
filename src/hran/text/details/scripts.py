"""Ranges of characters, as parts of regular expressions."""

HAN = r"\u3005\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HIRAGANA = r"\u3041-\u309f"
KATAKANA = r"\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
HANGUL = r"\u1100-\u11ff\u3131-\u318e\uac00-\ud7a3"
# With Lao, Burmese and Khmer, which have no spaces either; without their digits.
THAI = r"\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
UNSPACED = HAN + HIRAGANA + KATAKANA + HANGUL + THAI  # Korean glues particles to any word
# Accents and vowel signs, which \w leaves out. The Indic blocks go in whole, but for full stops.
_SIGNS = (
    r"\u0300-\u036f\u0591-\u05bd\u0610-\u061a\u064b-\u065f\u0670"
    r"\u0900-\u0963\u0970-\u0dff\u0f71-\u0fbc"
)
LETTERS = rf"(?:[^\W_{UNSPACED}]++|[{_SIGNS}]++)++"  # or digits, of the scripts with spaces
