"""Names and truth values, as people and spreadsheets spell them."""

import re

_TRUE = "true t yes y on x ✓ ✔ checked wahr ja j vrai oui verdadero verdadeiro vero sí si sì sim"
_TRUE += " waar sant sand sann tosi prawda tak pravda igaz doğru истина да 是 真 はい"
_FALSE = "false f no n off unchecked falsch nein faux non falso não nao onwaar nee falskt falsk"
_FALSE += " usann epätosi fałsz nie nepravda hamis yanlış yanliş ложь нет 否 假 いいえ"
_TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_ZERO_OR_ONE = re.compile(r"[-+]?([01])([.,]0*)?(e[+-]?0+)?")  # Access writes true as -1
BLANKS = {"", "-", "null", "none", "nil", "nan", "na", "n/a", "#n/a", "<na>", "\\n"}


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def truth(value: object) -> bool | None:
    """None if the value is no spelling of true or false."""
    text = str(value).strip().lower()
    if text in _TRUTH:
        return _TRUTH[text]
    number = _ZERO_OR_ONE.fullmatch(text)
    return number[1] == "1" if number else None


def is_weightless(weight: object) -> bool:
    """Whether a `weight` makes its message context only."""
    return truth(weight) is False
