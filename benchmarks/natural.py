"""The natural style's speed against the paper style's, and how often it fixes the goal.

python benchmarks/natural.py
"""

from time import process_time

import pathgen

LIKE_R2R = {"min_edges": 4, "max_edges": 6, "min_distance": 5, "instructions": 1}

if __name__ == "__main__":
    seconds = {}
    for style in "paper", "natural":
        started = process_time()
        count = sum(1 for _ in pathgen.sample("train", 100_000, style=style, **LIKE_R2R))
        seconds[style] = process_time() - started
        print(f"{style}: {count:,} in {seconds[style]:.1f} s")
    print(f"natural takes {seconds['natural'] / seconds['paper']:.0f} times as long")
    started = process_time()
    report = pathgen.verify(pathgen.sample("val_unseen", 1500, style="natural", **LIKE_R2R))
    print(f"true {report.true:.1%}, goal {report.unique_goal:.1%}, 3 m {report.within_3m:.1%}")
    print(f"{1000 * (process_time() - started) / report.instructions:.0f} ms an instruction")
