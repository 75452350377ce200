"""Fine-Grained R2R: each sentence with its stretch of the path."""

import re

from pathgen.episode import Episode
from pathgen.formats.dataset import Dataset
from pathgen.formats.job import Job, Records
from pathgen.formats.styles import style_of
from pathgen.language.align import align
from pathgen.language.follow import Pose

_WORD = re.compile(r"\d+[.,]\d+|\w+")


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    style = style_of(source)
    for episode in episodes:
        if "new_instructions" in episode.extra:
            yield episode.to_record()
            continue
        scan = source.scan_of(episode)
        path = source.nodes_of(episode, scan)
        pose = Pose.of(scan, path[0], episode.heading)
        words, views = [], []
        for index, text in enumerate(episode.instructions):
            spans = align(text, pose, path, style)
            if spans is None:
                raise source.error(
                    episode,
                    f"instruction {index} is not a true text in style {style.name}, so it cannot "
                    "be aligned. `pathgen verify` says why, and `pathgen describe` words it anew.",
                )
            words.append([_WORD.findall(span.text.lower()) for span in spans])
            views.append([[span.first + 1, span.last + 1] for span in spans])
        yield episode.to_record() | {"new_instructions": repr(words), "chunk_view": views}
