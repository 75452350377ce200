"""Whether a text says no more than was read of it. Only then does its replay prove anything.

"Walk at least 2 m" and "skip the right turn" have the words of an order, and give another. No list
of such phrases is whole, so this lists the words that are known to change nothing.
"""

from collections.abc import Collection

from pathgen.text import lexicon
from pathgen.text.lexicon import words_of
from pathgen.text.mentions import Clause, Mention, Text

_VERBS = words_of("""
    go going walk walking move moving continue continuing proceed proceeding head heading drive
    advance travel keep carry fly step sidestep strafe shift slide rise ascend descend climb sink
    turn turning rotate rotating pivot spin veer bear hang make making take do complete perform
""")
_MANNERS = words_of("""
    forward forwards straight ahead directly on back backward backwards up down sideways laterally
    for by of a an another the one further additional exactly to toward towards your yourself in
    place spot sharp sharply hard slight slightly full completely rotation hand again - ( )
    degrees ° circle
""")
_ORDERING = words_of("""
    first firstly second third next now then finally lastly subsequently afterward afterwards after
    that which followed immediately please start begin starting once upon there stopped
    you ll will '
""")
_PLAIN = _VERBS | _MANNERS | _ORDERING
# What follows one of these only says where a move leads, or where one starts or stops.
_PLACING = words_of("""
    to into onto until till toward towards through along across down up out past at in by before
    downstairs upstairs parallel
""")
_RESTING = words_of("stop stopping wait waiting halt pause come from which facing")
# A move with no length adds nothing to a text that fits.
_GOING = words_of("to go head walk follow climb ascend descend reaching re be")
_CHANGING = lexicon.DENYING | words_of("""
    or but if unless than times twice repeat repeating each every half halfway double other opposite
    instead rather way again back increments total all reverse gear
""")
_COUNTS = lexicon.NUMBER_WORDS.keys() - {"one"}
_FACING = words_of("face facing look looking")


def is_plain(text: Text, used: Collection[Mention]) -> bool:
    """`used` has the mentions that became orders."""
    if any(one not in used and one.kind != "stairs" for one in text.mentions):
        return False
    if any(one.kind == "distance" and one.unit == lexicon.STEP_METRES for one in used):
        return False  # Nobody knows how long a step is.
    last = max(mention.token for mention in used)
    return all(_is_plain(clause, text, clause.end > last) for clause in text.clauses)


def _is_plain(clause: Clause, text: Text, is_last: bool) -> bool:
    """It has plain words, and then perhaps a place. What one faces may imply a turn, unless the
    clause is a turn or is the last."""
    words, orders = text.words, [one for one in clause.mentions if one.kind != "stairs"]
    read = {at for mention in orders for at in range(mention.token, mention.after)}
    end = orders[-1].after if orders else clause.first
    head = [words[at] for at in range(clause.first, end) if at not in read]
    if any(one.number and text.string[: one.start].endswith(" -") for one in orders):
        return False
    opening = _PLACING | _RESTING | _FACING if orders else _RESTING | _GOING
    start = next((at for at in range(end, clause.end) if words[at] in opening), clause.end)
    tail, place = words[end:start], words[start : clause.end]
    if not (orders or {*_VERBS, "again"}.isdisjoint(tail)) or lexicon.SLIGHT.intersection(tail):
        return False  # It tells of a turn, or of its size, in a way that was not read.
    may_face = is_last or (bool(orders) and orders[-1].kind != "distance")
    return (
        _PLAIN.issuperset(head + tail)
        and not {"up", "to"} <= {*head}
        and _CHANGING.isdisjoint(place)
        and (may_face or _FACING.isdisjoint(place))
        and not any(map(lexicon.PIVOTING.fullmatch, place))
        and not any(word.isdigit() or word in _COUNTS for word in place)
    )
