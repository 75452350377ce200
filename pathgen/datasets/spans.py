"""The `spans` of a trajectory's record: each sentence's characters, poses and times."""

from collections.abc import Iterator
from typing import Any

from pathgen.datasets.alignment import with_turns
from pathgen.datasets.episode import FIRST_POSE, Episode
from pathgen.routes.outline import Outline
from pathgen.text.sentences import Span


def span_records(
    text: str, spans: list[Span], outline: Outline, episode: Episode
) -> Iterator[dict[str, Any]]:
    """`spans` are along the outline. A sentence begins at the pose at which the last one ends."""
    offset, times = episode.extra.get(FIRST_POSE, 0), episode.extra.get("times")
    spans, end = with_turns(spans), 0
    poses = [*(int(outline.arrives[span.first]) for span in spans), int(outline.leaves[-1])]
    for span, first, last in zip(spans, poses, poses[1:], strict=False):
        start = text.index(span.text, end)
        end = start + len(span.text)
        record = {"start": start, "end": end, "first": offset + first, "last": offset + last}
        yield record | ({"start_time": times[first], "end_time": times[last]} if times else {})
