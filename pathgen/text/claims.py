"""A text's mentions as the walker does them: its turns, and the stretches between them."""

from itertools import pairwise

import msgspec

from pathgen.text import lexicon
from pathgen.text.mentions import Clause, Kind, Mention, Text, is_denied


class TurnClaim(msgspec.Struct):
    """The mentions of one turn, at most one of a kind. `another` cannot repeat the turn before."""

    mentions: list[Mention]
    slight: bool = False
    another: bool = False

    def find(self, kind: Kind) -> Mention | None:
        for mention in self.mentions:
            if mention.kind == kind:
                return mention
        return None


class StretchClaim(msgspec.Struct):
    """What is said between two turns. It is `partial` if it tells of a move that has no length."""

    distances: list[Mention] = []
    straight: Mention | None = None
    partial: bool = False

    @property
    def moves(self) -> bool:
        return bool(self.distances) or self.partial


class Claims(msgspec.Struct):
    """There is a stretch before each turn, and one after the last."""

    turns: list[TurnClaim]
    stretches: list[StretchClaim]


def claims_of(text: Text) -> Claims:
    """Return the claims as a route would show them, on which 270° right is 90° left."""
    claims = claims_as_said(text)
    for at, turn in reversed(list(enumerate(claims.turns))):
        angle = turn.find("angle")
        if angle is None or angle.amount <= 200:
            continue
        degrees = angle.amount % 360
        is_reflex = degrees > 200
        angle.amount = 360 - degrees if is_reflex else degrees
        for mention in turn.mentions:
            mention.is_reflex, mention.by_network = is_reflex, False
            mention.judged &= angle.amount > 0
        if not angle.amount:  # Whole turns leave no trace, so the stretch goes on.
            before, after = claims.stretches[at], claims.stretches.pop(at + 1)
            before.distances += after.distances
            before.partial |= after.partial
            del claims.turns[at]
    return claims


def claims_as_said(text: Text) -> Claims:
    """Group the mentions. That also settles which of them are `judged`, since it shows that some
    steer nobody, as in "the lamp at 3 o'clock"."""
    claims = Claims([], [StretchClaim()])
    for clause in _in_order_of_doing(text):
        _add_clause(claims, text.words, clause)
    for stretch in claims.stretches:
        # "The door is 5 m ahead. Walk those 5 m" tells of one stretch twice.
        if len(stretch.distances) > 1:
            for mention in stretch.distances:
                if mention.is_remaining:
                    mention.judged, stretch.partial = False, True
            stretch.distances = [mention for mention in stretch.distances if mention.judged]
    return claims


def _in_order_of_doing(text: Text) -> list[Clause]:
    """In "before turning right, go 5 meters", the second clause is done first."""
    if "before" not in text.words:
        return text.clauses
    ordered: list[Clause] = []
    for clause in text.clauses:
        follows_comma = text.words[clause.first - 1] == ","
        if ordered and follows_comma and text.words[ordered[-1].first] == "before":
            ordered.insert(-1, clause)
        else:
            ordered.append(clause)
    return ordered


def _add_clause(claims: Claims, words: list[str], clause: Clause) -> None:
    stretch = claims.stretches[-1]
    if not clause.mentions:
        stretch.partial = stretch.partial or _moves(words[clause.first : clause.end])
        return
    said = words[clause.first : clause.end]
    turning, walked = _turning(words, clause), _walked(words, clause)
    for mention in clause.mentions:
        if mention.kind == "straight":
            stretch.straight = mention
    if turning:
        early = [mention for mention in walked if _is_before(mention, turning[0], words, clause)]
        opening = words[clause.first : turning[0].token]
        moves_unmeasured = not walked and _moves(opening) and opening[:2] != ["finish", "by"]
        stretch.distances += early
        # "Walk until you can turn left" goes somewhere before its turn.
        stretch.partial |= moves_unmeasured and _has(opening, "until", "before", "after", "past")
        _add_turns(claims, said, turning)
        stretch = claims.stretches[-1]
        stretch.distances += [mention for mention in walked if mention not in early]
        # "Head left down the hall" goes somewhere after it.
        stretch.partial |= moves_unmeasured and len(said) - len(opening) > 2
    elif walked:
        stretch.distances += walked
    elif any(mention.kind != "straight" for mention in clause.mentions):
        stretch.partial |= _moves(said) or any(one.kind == "back" for one in clause.mentions)
    if walked and _has(words[walked[-1].after :][:1], "past", "beyond"):
        stretch.partial = True


def _has(words: list[str], *wanted: str) -> bool:
    return not set(wanted).isdisjoint(words)


def _steers(words: list[str]) -> bool:
    return not lexicon.STEERING_VERBS.isdisjoint(words)


def _moves(words: list[str]) -> bool:
    if lexicon.MOVING.isdisjoint(words) or words[0] in ("stop", "wait", "facing"):
        return False
    if words[:2] == ["follow", "these"] and words[2:] in (
        ["steps"],
        ["directions"],
        ["instructions"],
    ):
        return False
    return not (len(words) == 2 and words[1].isdigit())  # As in "Step 2:".


# Turns


def _turning(words: list[str], clause: Clause) -> list[Mention]:
    """Return the mentions of a clause that tell one to turn."""
    said = words[clause.first : clause.end]
    turning: list[Mention] = []
    if words[clause.first - 2 : clause.first] == ["away", ","] and not _steers(said):
        for mention in clause.mentions:  # As in "a spot 4 m away, 45 degrees to your left".
            mention.judged = False
        return []
    angled = _angles_with_sides(words, clause) if len(clause.mentions) > 1 else []
    for mention in clause.mentions:
        if mention.kind in ("distance", "straight", "stairs", "back", "compass"):
            continue
        before, after = words[clause.first : mention.token], words[mention.after : clause.end]
        if mention.kind == "side":
            if not (mention in angled or _is_turn(before, after)):
                continue
            mention.judged = not is_denied(words, mention.token)
        else:
            # "The lamp at 3 o'clock" and "a 45 degree wall" steer nobody.
            is_command = _steers(said) or said[0] == "you"
            is_afterthought = len(said) <= 5 and mention.kind != "clock"  # ", about 90 degrees"
            is_turn = is_command or is_afterthought or bool(turning) or mention in angled
            mention.judged &= is_turn and "counting" not in before
        if mention.judged:
            turning.append(mention)
    return turning


def _angles_with_sides(words: list[str], clause: Clause) -> list[Mention]:
    """Return both mentions of each phrase like "90° to its left", a turn whatever its verb."""
    found: list[Mention] = []
    for angle, side in pairwise(clause.mentions):
        if (
            angle.kind == "angle"
            and side.kind in ("side", "rotation")
            and lexicon.BEFORE_A_SIDE.issuperset(words[angle.after : side.token])
            and not _has(words[clause.first : angle.token], "is", "at", "s", "lies")
        ):
            found += angle, side
    return found


def _is_turn(before: list[str], after: list[str]) -> bool:
    """Whether a side tells one to turn, unlike "the door on your left" and "the left wall"."""
    following = after[0] if after else ""
    if "turn" in after[:3] and following in ("turn", "-", "hand"):
        return True
    if before[-2:] == ["take", "the"] and not lexicon.PLACES.isdisjoint(after[:3]):
        return "of" not in after[:3]
    if following in ("-", "hand", "side", "of") or after[:2] == ["to", "go"]:
        return False
    remains = following in ("until", "before", "") and not _steers(before)
    if remains and _has(before, "only", "just", "have", "are"):  # "You have just 2 m left."
        return False
    for word in reversed(before):
        if word in lexicon.STEERING_VERBS or lexicon.UNIT.fullmatch(word):
            return not (before[-1] == "the" and following in lexicon.PLACES)
        if not (word in lexicon.BEFORE_A_SIDE or word in lexicon.NUMBER_WORDS or word.isdigit()):
            return False
    # "Then left" is a turn, but "to your left is a sofa" is not.
    return not _has(before, "to", "toward", "towards")


def _add_turns(claims: Claims, said: list[str], turning: list[Mention]) -> None:
    """Mentions of different kinds tell of one turn, as in "turn left, about 90 degrees"."""
    may_join = bool(claims.turns) and not _steers(said) and not claims.stretches[-1].moves
    for mention in turning:
        if may_join and not claims.turns[-1].find(mention.kind):
            claims.turns[-1].mentions.append(mention)
            continue
        another = not lexicon.AGAIN.isdisjoint(said) and "to" not in said
        claims.turns.append(TurnClaim([mention], not lexicon.SLIGHT.isdisjoint(said), another))
        claims.stretches.append(StretchClaim())
        may_join = True


# Distances


def _walked(words: list[str], clause: Clause) -> list[Mention]:
    """Return the distances of a clause that are walked."""
    walked: list[Mention] = []
    for mention in clause.mentions:
        if mention.kind != "distance":
            continue
        before, after = words[clause.first : mention.token], words[mention.after : clause.end]
        if walked and _restates(mention, walked[-1], words):
            mention.judged = False
        elif not _is_walked(mention, before, after):
            mention.is_remaining = _remains(before, after)
            mention.judged &= mention.is_remaining and mention.unit != lexicon.STEP_METRES
        if mention.judged:
            walked.append(mention)
    return walked


def _is_before(distance: Mention, turn: Mention, words: list[str], clause: Clause) -> bool:
    """Whether a distance is walked before the turn in its clause.

    It is in "turn left after 5 meters", and is not in "walk 5 meters to the left".
    """
    if _has(words[distance.after : turn.token], "after", "past"):
        return False
    lead_in = words[max(clause.first, distance.token - 4) : distance.token]
    return _has(lead_in, "after", "in") or _steers(words[distance.token : turn.token])


def _restates(mention: Mention, earlier: Mention, words: list[str]) -> bool:
    """As the feet do in "10 meters (about 33 feet)"."""
    between = words[earlier.after : mention.token]
    return mention.unit != earlier.unit and len(between) < 5 and _has(between, "(", "or", "/")


def _remains(before: list[str], after: list[str]) -> bool:
    """Whether a length is what is left of its stretch, as in "the door is 4 m ahead"."""
    if not after or "until" in before:
        return False
    lies = after[0] in lexicon.LYING or after[:2] in (["from", "that"], ["from", "there"])
    return after[0] in lexicon.REMAINING or (lies and _has(before[-3:], "is", "s", "lies"))


def _is_walked(mention: Mention, before: list[str], after: list[str]) -> bool:
    """Whether a length is walked, unlike "a 20 foot wall" and "stop 1 meter from the door"."""
    following = after[0] if after else ""
    if following in ("walk", "stretch", "leg") or "travel" in after[1:3]:
        return True
    if before[-2:] in (["the", "last"], ["the", "final"]):
        return _has(before[-3:-2], "for", "cover", "walk", "go")
    is_ordered = _moves(before) or _has(before[:2], "back", "rise")
    if following in lexicon.NOT_WALKED and not (following in ("before", "of") and is_ordered):
        return False
    in_steps = mention.unit == lexicon.STEP_METRES
    if in_steps and not lexicon.STEPS_OF_STAIRS.isdisjoint([*before, following]):
        return False
    is_total = _has(before[-3:], "within", "total", "every") or "total" in after[:4]
    is_bound = _has(before[-1:], "least", "most", "than") or before[-2:] == ["up", "to"]
    if is_total or is_bound or before[-2:] == ["the", "first"]:
        return False
    if _has(before[-3:], "after", "in", "for", "another"):
        return True
    if _has(before, "stop", "wait", "stand", "is", "s", "see"):
        return False
    is_bare = len(before) <= 2 and not _has(before, "a", "the")
    return is_bare or _moves(before) or _has(before, "take", "left", "right", "back", "rise")
