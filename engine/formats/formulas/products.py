"""An engineer's spelling of a formula, as in A'B + C: a prime negates, and factors stand side by side."""

import re
from collections.abc import Collection

from tallyscope.engine.core.errors import InputError

NOTE = "A prime is read as “not”, and factors that stand side by side are joined by “and”."
_PRIMES = "'′’"
_LETTER = r"[A-Za-z](?:_?[0-9]++|[₀-₉]++)?+[\u0304\u0305]?+"
_WORD = rf"(?:{_LETTER}[{_PRIMES}]*+)++"
_COMMENT = re.compile(r"(?:#|%|//).*")
_TOKEN = re.compile(rf"{_WORD}|\)[{_PRIMES}]*+|[01]\b|[\s$]++|[(+*·⋅⊕¬~!]")
_SPELLING = re.compile(rf"(?:{_TOKEN.pattern})*+")
_OPERATOR = re.compile(r"\b(and|or|not|xor|xnor|iff|implies|true|false)\b", re.IGNORECASE)
_TELLING = re.compile(rf"[{_PRIMES}]|[\w)]\(|\)\w")


def spelt_out(text: str, declared: Collection[str]) -> str:
    """The text with every “and” and “not” written, if it is in this spelling. Declared names stay whole."""
    plain = _COMMENT.sub("", text)
    if not _SPELLING.fullmatch(plain) or _OPERATOR.search(plain):
        return text
    written_out = re.search("[*·⋅]", plain)  # so letters that touch are one name
    products = {
        word: None
        for word in re.findall(_WORD, plain)
        if word.rstrip(_PRIMES) not in declared and _may_be_product(word, declared, bool(written_out))
    }
    if not _TELLING.search(plain) and not (products and declared):
        for word in products if "+" in plain else ():
            raise InputError(
                f"{word[:30]} could be one variable or several; put * between factors, or quote a name"
            )
        return text
    return _rewritten(plain, products)


def _may_be_product(word: str, declared: Collection[str], written_out: bool) -> bool:
    """Such as AB, xyz or a'b, but not rain, whose letters are in no order."""
    letters = re.findall(_LETTER, word)
    if len(letters) == 1 or re.search(f"[{_PRIMES}]", word.rstrip(_PRIMES)):
        return len(letters) > 1
    if all(letter in declared for letter in letters):
        return True
    in_order = letters == sorted(letters) and word.islower()
    numbered = all(len(letter) > 1 for letter in letters)
    return not written_out and len(set(letters)) == len(letters) and (word.isupper() or in_order or numbered)


def _rewritten(text: str, products: Collection[str]) -> str:
    pieces: list[str] = []
    openings: list[int] = []  # the places of the brackets that are still open
    after_operand = False
    for token in _TOKEN.findall(text):
        if after_operand and (token[0].isalnum() or token in "(¬~!"):
            pieces.append("∧")
        if token == "(":
            openings.append(len(pieces))
        elif token[0] == ")" and openings:
            place = openings.pop()
            pieces[place], token = _negated("(" + token[1:]), ")"
        elif token[0].isalpha():
            factors = re.findall(f"{_LETTER}[{_PRIMES}]*", token) if token in products else [token]
            token = "∧".join(map(_negated, factors))
        pieces.append(token)
        after_operand = token[-1] not in "(+*·⋅⊕¬~!" if re.search(r"[^\s$]", token) else after_operand
    return "".join(pieces)


def _negated(factor: str) -> str:
    bare = factor.rstrip(_PRIMES)
    return f"¬{bare}" if (len(factor) - len(bare)) % 2 else bare
