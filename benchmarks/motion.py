"""What each kind of text teaches a small language model about precise movement.

    python benchmarks/motion.py FOLDER DATA [--data motion ...] [--seeds 0 1 2]

google/flan-t5-small is fine-tuned on a `chat` export, and then turns the odd ids of NavSpace's
Precise Movement into moves. It succeeds if they end within 1 m of the goal. It is blind and meets
no obstacle, so this is not NavSpace's own score. DATA has `trajectories/`, with NavSpace's files as
navspace.py names them, and Willow Garage's map in `maps/willow/`. It needs `transformers`.
Work that results/motion.jsonl holds is not done again.
"""

import argparse
import cmath
import gzip
import json
import math
import random
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import torch
from figures import Figures, Results, cell, print_table
from lab import Lab
from scipy.spatial.transform import Rotation
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, get_linear_schedule_with_warmup

import pathgen

MODEL, NAVSPACE = "google/flan-t5-small", "navspace_precise_odd.json.gz"
BATCH, LEARNING_RATE, TURN, TEXTS = 4, 1e-3, 30, 2000
SUCCESS_METRES = 1.0
MOVE = re.compile(r"(left|right|forward|backward) (\d+(?:\.\d+)?)( meter)?")
RESULTS = Results("motion")
in_bfloat16 = partial(torch.autocast, "cpu", torch.bfloat16)


def exchanges(source: pathgen.Dataset, file: Path) -> list[tuple[str, str]]:
    if not file.exists():
        # Some of SNav's texts are from Matterport's held-out houses, in which we do not test.
        pathgen.export(source, "chat", file, turn=TURN, allow_held_out=True)
    records = map(json.loads, file.read_text().splitlines())
    return [tuple(said["content"] for said in record["messages"]) for record in records]


def in_metres(moves: str) -> str:
    return re.sub(r"([\d.]+) cm", lambda found: f"{float(found[1]) / 100:g} meters", moves)


def fine_tuned(pairs: list[tuple[str, str]], tokenizer: Any, updates: int, seed: int) -> Any:
    torch.manual_seed(seed)
    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL)
    # The tables of words are almost half of the weights, and few of their rows are ever used.
    for table in (
        model.shared,
        model.encoder.embed_tokens,
        model.decoder.embed_tokens,
        model.lm_head,
    ):
        table.requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, LEARNING_RATE, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, updates // 20, updates)
    draw = random.Random(seed)
    order = draw.sample(pairs, len(pairs)) * math.ceil(updates * BATCH / len(pairs))
    for first in range(0, updates * BATCH, BATCH):
        texts, moves = map(list, zip(*order[first : first + BATCH], strict=True))
        batch = tokenizer(texts, text_target=moves, padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
        with in_bfloat16():
            model(**batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return model


def answers(model: Any, tokenizer: Any, texts: list[str]) -> Iterator[str]:
    for first in range(0, len(texts), 26):
        batch = tokenizer(texts[first : first + 26], padding=True, return_tensors="pt")
        with in_bfloat16():
            written = model.generate(**batch, max_new_tokens=160)
        yield from tokenizer.batch_decode(written, skip_special_tokens=True)


def goal_of(episode: dict[str, Any]) -> complex:
    """Return the metres ahead of the start, and to its left, by none of pathgen's code."""
    facing = Rotation.from_quat(episode["start_rotation"], scalar_first=True)
    ends = episode["goals"][0]["position"], episode["start_position"]
    right, _, back = facing.inv().apply([goal - start for goal, start in zip(*ends, strict=True)])
    return complex(-back, -right)


def end_of(moves: str) -> complex:
    place, facing = 0j, 1 + 0j
    for way, number, is_metres in MOVE.findall(moves):
        amount = float(number) * (-1 if way in ("right", "backward") else 1)
        if way in ("left", "right"):
            facing *= cmath.rect(1, math.radians(amount))
        else:
            place += facing * amount / (1 if is_metres else 100)
    return place


def success(episodes: list[dict[str, Any]], moves: list[str]) -> float:
    each = zip(episodes, moves, strict=True)
    near = [abs(end_of(said) - goal_of(episode)) <= SUCCESS_METRES for episode, said in each]
    return round(sum(near) / len(near), 4)


def own_moves(episode: dict[str, Any]) -> str:
    sizes = {"left": TURN, "right": TURN, "forward": 25, "backward": 25}
    return " ".join(f"{action} {sizes.get(action)}" for action in episode["action_sequence"])


def taught(
    pairs: list[tuple[str, str]], name: str, lab: Lab, updates: int, episodes: list[dict[str, Any]]
) -> Figures:
    started = process_time()
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = fine_tuned(pairs, tokenizer, updates, lab.seed)
    texts = [episode["instruction"]["instruction_text"] for episode in episodes]
    moves = list(answers(model, tokenizer, texts))
    (lab.root / f"{name}-{lab.seed}.answers.json").write_text(json.dumps(moves))
    seconds = round(process_time() - started)
    return {"sr": success(episodes, moves), "texts": len(pairs), "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("public", type=Path, metavar="DATA")
    parser.add_argument("--data", nargs="*", default=["precise", "snav", "motion"])
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--updates", type=int, default=400)
    parser.add_argument("--metres", action="store_true", help="Respell the moves' centimetres.")
    flags = parser.parse_args()
    torch.set_num_threads(1)
    files, (willow,) = flags.public / "trajectories", flags.public.glob("maps/willow/*.yaml")
    episodes = json.loads(gzip.decompress((files / NAVSPACE).read_bytes()))["episodes"]
    assert success(episodes, list(map(own_moves, episodes))) == 1, "the goals are misread"
    sample = partial(pathgen.sample, n=TEXTS, instructions=1, turn=TURN)
    sources = {
        "precise": partial(sample, data=pathgen.Data(scans=willow), style="precise"),
        "snav": partial(pathgen.read, files / "snav_precise.json.gz", turn=TURN),
        "precise-on-preset": partial(sample, "train", preset="motion", style="precise"),
        "motion": partial(sample, "train", preset="motion"),
    }
    for lab in (Lab(RESULTS, flags.folder, seed) for seed in flags.seeds):
        for kind in flags.data:
            name = f"{kind}-{flags.updates}" + "-metres" * flags.metres
            pairs = exchanges(sources[kind](), lab.root / f"{kind}.jsonl")
            if flags.metres:
                pairs = [(text, in_metres(moves)) for text, moves in pairs]
            lab.once(name, partial(taught, pairs, name, lab, flags.updates, episodes))
    names = sorted({row["name"] for row in RESULTS.all()})
    print_table(["data, updates", "success"], [[name, cell(RESULTS.of(name))] for name in names])


if __name__ == "__main__":
    main()
