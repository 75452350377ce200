"""A second reader of the motion style, which shares nothing with pathgen. It looks for numbers."""

import re

NAMES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
VALUES = dict(zip(NAMES.split(), [*range(20), *range(20, 100, 10)], strict=True))
WORD = rf"\b(?:{'|'.join([*VALUES, 'hundred'])})\b"
IN_WORDS = re.compile(rf"({WORD}(?:[ -]{WORD})*)( and a half)?(?: point((?: {WORD})+))?")
IDIOMS = {
    "three quarters of a (?=met)": "0.75 ",
    "a quarter of a (?=met)": "0.25 ",
    "half a (?=met)": "0.5 ",
    "three.quarters?": "270 degrees",
    "quarter": "90 degrees",
    "half.(a )?(turn|circle)|u-turn|around": "180 degrees",
    "(one )?full": "360 degrees",
    "counter-?clockwise": "left",
    "clockwise": "right",
}
UNITS = {"m": 1, "met": 1, "c": 0.01, "f": 0.3048}
SIZE = re.compile(r"([\d.]+)(?: more)?[ -]?(degree|°|o'clock|m\b|met|c(?=m\b|ent)|f(?=eet|oot))")


def in_digits(found):
    value = 0
    for word in re.split("[ -]", found[1]):
        value = value * 100 if word == "hundred" else value + VALUES[word]
    decimals = "".join(str(VALUES[word]) for word in (found[3] or "").split())
    return f"{value}.{5 if found[2] else decimals or 0}"


def orders(text):
    """("turn", degrees), ("go", metres) or ("rise", metres) for each order. Left is negative."""
    text = text.lower().replace("a half turn", "half turn").replace("a half-turn", "half turn")
    for idiom, plain in IDIOMS.items():
        text = re.sub(idiom, plain, text)
    found = []
    for clause in re.split(r"[,;:]|\.(?!\d)| and | before ", IN_WORDS.sub(in_digits, text)):
        for number, unit in SIZE.findall(clause):
            if unit == "o'clock":
                found.append(("turn", (30 * float(number) + 180) % 360 - 180))
            elif unit not in UNITS:
                found.append(("turn", float(number) * (-1 if "left" in clause else 1)))
            elif re.search("rise|scend(?! the stairs)", clause):
                found.append(("rise", float(number) * UNITS[unit] * (-1 if "des" in clause else 1)))
            else:
                sign = -1 if re.search("back|revers", clause) else 1
                found.append(("go", sign * float(number) * UNITS[unit]))
    return found
