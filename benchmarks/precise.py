"""How much of each whole pool the precise style can word, and how often it adds detail.

python benchmarks/precise.py
"""

import re

import pathgen

DETAIL = re.compile(r"stairs for|slightly|sharply|veering|\d\.\d|degrees")


def main() -> None:
    print("| `--env` | pool | worded | of those, with added detail |\n|---|---|---|---|")
    for env in "train", "val_seen", "val_unseen", "test", "demo":
        dataset = pathgen.sample(env, "all", style="precise", instructions=1)
        detailed = [bool(DETAIL.search(episode.instructions[0])) for episode in dataset]
        pool, worded = dataset.meta["pool"], len(detailed)
        print(f"| {env} | {pool:,} | {worded / pool:.2%} | {sum(detailed) / worded:.1%} |")


if __name__ == "__main__":
    main()
