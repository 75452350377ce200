"""Load every sample of an export with StreamVLN's and NaVILA's own dataset classes.

    python benchmarks/video_loaders.py --streamvln CHECKOUT EXPORT --navila CHECKOUT EXPORT

The two exports are of the same episodes. It needs torch, transformers, datasets and Pillow.

Their models, tokenizers and image processors are stubs. Their dataset classes run unchanged, as do
NaVILA's choice of frames and the lines of its evaluator that turn an answer into actions.
"""

import argparse
import ast
import contextlib
import importlib.util
import io
import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import torch
from PIL import Image

RESULTS = Path(__file__).parent / "results" / "video_loaders.json"
STOP = 0
# The settings of their training scripts.
STREAMVLN_ROUND, STREAMVLN_HISTORY, STREAMVLN_STEPS, NAVILA_FRAMES = 32, 8, 4, 8


def imported(file: Path, name: str, keep: tuple[str, ...] = ()) -> ModuleType:
    """Import one file, with a stub for each module of its project that it imports, but `keep`."""
    for module in re.findall(
        r"(?m)^(?:from|import) ((?:llava|streamvln|cv2)[\w.]*)", file.read_text()
    ):
        parts = module.split(".")
        for end in range(1, len(parts) + 1):
            if (stubbed := ".".join(parts[:end])) not in keep:
                sys.modules[stubbed] = MagicMock(__all__=[], __spec__=MagicMock())
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = loaded = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


def pixels(picture: Image.Image) -> torch.Tensor:
    """Stand in for an image processor."""
    return torch.from_numpy(np.array(picture.convert("RGB").resize((64, 48))))


def tokenized(conversations: list[Any], *_: Any, **__: Any) -> dict[str, Any]:
    """Stand in for a tokenizer: the conversation passes through in the place of its ids."""
    return {"input_ids": conversations, "labels": [torch.zeros(1)]}


def check(holds: object, failure: str) -> None:
    if not holds:
        raise SystemExit(f"Failed: {failure}.")


def frames_of(export: Path, episode: dict[str, Any]) -> list[torch.Tensor]:
    return [pixels(Image.open(file)) for file in sorted((export / episode["video"]).glob("rgb/*"))]


def streamvln(checkout: Path, export: Path, episodes: list[dict[str, Any]]) -> dict[str, int]:
    module: Any = imported(checkout / "streamvln/dataset/vln_action_dataset.py", "their_streamvln")
    module.DEFAULT_IMAGE_TOKEN, module.DEFAULT_MEMORY_TOKEN = "<image>", "<memory>"
    module.preprocess = tokenized
    module.SigLipImageProcessor = lambda: SimpleNamespace(
        preprocess=lambda images, **_: {"pixel_values": [pixels(images)]}
    )
    settings = SimpleNamespace(
        video_folder=str(export),
        num_frames=STREAMVLN_ROUND,
        num_history=STREAMVLN_HISTORY,
        num_future_steps=STREAMVLN_STEPS,
        remove_init_turns=False,
        image_size=None,
        transform_train=None,
    )
    dataset = module.VLNActionDataset(None, settings, 0)
    action_of = {sign: int(action) for action, sign in dataset.idx2actions.items()}
    taught: dict[tuple[int, int], list[int]] = defaultdict(list)
    pictures = 0
    for index, (number, text, *_) in enumerate(dataset.data_list):
        conversation, _, seen, _, _ = dataset[index]
        episode, actions = episodes[number], taught[number, text]
        check(episode["instructions"][text] in conversation[0]["value"], "an instruction changed")
        frames, answers = frames_of(export, episode), conversation[1::2]
        check(len(frames) == len(episode["actions"]), "frames and actions differ in number")
        for answer, picture in zip(answers, seen[-len(answers) :], strict=True):
            check(picture.equal(frames[len(actions)]), "an answer came with another frame")
            actions += [
                action_of[sign] for sign in re.findall("|".join(action_of), answer["value"])
            ]
        pictures += len(seen)
    written = {
        (number, text): [*episode["actions"][1:], STOP]
        for number, episode in enumerate(episodes)
        for text in range(len(episode["instructions"]))
    }
    check(taught == written, "StreamVLN skipped an episode, or teaches other actions")
    return {
        "samples": len(dataset),
        "instructions": len(taught),
        "actions": sum(map(len, taught.values())),
        "pictures": pictures,
    }


def evaluator(checkout: Path) -> Any:
    """Return a function from an answer to the actions that NaVILA's evaluator takes.

    Its statements lie in a loop that needs Habitat, so they are picked out of the parsed file.
    """
    file = checkout / "evaluation/vlnce_baselines/navila_trainer.py"
    statements = [
        node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.stmt)
    ]
    openings = (
        "patterns = ",
        "def map_string_to_action",
        "actions = [map_string",
        "if actions[0] == 1",
    )
    picked = [
        next(node for node in statements if ast.unparse(node).startswith(opening))
        for opening in openings
    ]
    code = compile(ast.Module(picked, []), file, "exec")

    def actions_of(answer: str) -> list[int]:
        taken: list[int] = []
        envs = SimpleNamespace(step=taken.extend)
        with contextlib.redirect_stdout(io.StringIO()):
            exec(code, {"re": re, "outputs": answer, "envs": envs, "queue_actions": taken})
        return taken

    return actions_of


def navila(
    checkout: Path, export: Path, streamvln_export: Path, episodes: list[dict[str, Any]]
) -> dict[str, int]:
    imported(checkout / "llava/mm_utils.py", "llava.mm_utils")
    module: Any = imported(checkout / "llava/data/dataset.py", "their_navila", ("llava.mm_utils",))
    module.preprocess = tokenized
    module.process_image = lambda picture, *_: pixels(picture)
    module.IGNORE_INDEX = -100
    settings = SimpleNamespace(num_video_frames=NAVILA_FRAMES)
    (records,) = export.glob("*.jsonl")
    dataset = module.LazyVLNCEDataset(records, export, None, settings, None)
    actions_of, samples = evaluator(checkout), iter(range(len(dataset)))
    count = 0
    for episode in episodes:
        frames = frames_of(streamvln_export, episode)
        for text in episode["instructions"]:
            actions: list[int] = []
            while STOP not in actions:
                sample = dataset[index := next(samples)]
                answer = sample["input_ids"][1]["value"]
                check(answer != "Empty video.", f"NaVILA found no frames for sample {index}")
                check(dataset.list_data_dict[index]["q"] == text, "an instruction changed")
                present = sample["image"][-1]
                check(present.equal(frames[len(actions)]), "an answer came with another frame")
                actions += actions_of(answer)
            check(actions == [*episode["actions"][1:], STOP], "its evaluator takes other actions")
            count += len(actions)
    check(next(samples, None) is None, "NaVILA has samples of other episodes")
    return {"samples": len(dataset), "actions": count, "pictures": len(dataset) * NAVILA_FRAMES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in "--streamvln", "--navila":
        parser.add_argument(flag, type=Path, nargs=2, metavar=("CHECKOUT", "EXPORT"), required=True)
    parser.add_argument("--out", type=Path, default=RESULTS)
    args = parser.parse_args()
    export = args.streamvln[1]
    episodes = json.loads((export / "annotations.json").read_text())
    results = {
        "stubbed": "their models, tokenizers and image processors",
        "episodes": len(episodes),
        "VLNActionDataset": streamvln(args.streamvln[0], export, episodes),
        "LazyVLNCEDataset": navila(args.navila[0], args.navila[1], export, episodes),
    }
    args.out.write_text(json.dumps(results, indent=2) + "\n")
    print(args.out.read_text())


if __name__ == "__main__":
    main()
