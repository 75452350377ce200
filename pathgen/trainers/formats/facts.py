"""What each route does, for a language model that is to write its instruction."""

from collections.abc import Iterator

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan, in_chunk_order
from pathgen.datasets.worded import AsWorded
from pathgen.routes.events import Event, listed_events
from pathgen.trainers.shared.target import Job, Records, Target


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    groups, as_worded = by_scan(source, episodes, trajectories=True), AsWorded(source)
    found = in_chunk_order(groups, map(listed_events, map(as_worded.routes_of, groups)))
    for episode, events in zip(episodes, found, strict=True):
        rooms = (event.landmark for event in events if event.kind in ("enter", "stop"))
        things = (event.landmark for event in events if event.kind == "pass")
        yield episode.to_record() | {
            "events": msgspec.to_builtins(events),
            "rooms": list(dict.fromkeys(filter(None, rooms))),
            "things": list(dict.fromkeys(things)),
            "account": " ".join(_sentences(events)),
        }


def _sentences(events: list[Event]) -> Iterator[str]:
    for event in events:
        if event.kind == "turn":
            yield f"Turn {event.side or 'around'} {abs(event.degrees or 0):.0f} degrees."
        elif event.kind == "straight":
            yield f"Go straight for {event.metres:.1f} m."
        elif event.kind == "back":
            yield f"Back up for {event.metres:.1f} m."
        elif event.kind == "rise":
            yield f"{'Rise' if event.side == 'up' else 'Descend'} {abs(event.metres or 0):.1f} m."
        elif event.kind == "stairs":
            yield f"Go {event.side} the stairs for {event.metres:.1f} m."
        elif event.kind == "enter":
            yield f"Room entered: {event.landmark}."
        elif event.kind == "pass":
            yield f"Passed on the {event.side}: {event.landmark}."
        else:
            yield f"Stop in: {event.landmark}." if event.landmark else "Stop."


TRAINER = Target(
    name="facts",
    file="{}_facts.jsonl",
    goes="any place where your script can read {file}",
    flag="prompt your model with each `account`, store its text in `instructions`, and audit it",
    recipe_trains=False,
    records=records,
    needs_text=False,
    needs_path=True,
    takes_positions=True,
)
