"""Train SmolVLM for a few steps on a `chat` export, by the recipe that the export printed.

    pathgen export described.json --to chat --out office/ --json > report.json
    python benchmarks/video_trl.py report.json

It needs torch, torchvision and trl, and downloads the model. The recipe is run as Python, so give
it only a report of your own. To suit a CPU, pictures are not split into tiles and a batch is one.
"""

import argparse
import json
import re
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import datasets
import torch
from PIL import Image
from transformers import AutoProcessor
from trl import SFTConfig, SFTTrainer

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
RESULTS = Path(__file__).parent / "results" / "video_trl.json"
IGNORED = -100


def check(holds: object, failure: str) -> None:
    if not holds:
        raise SystemExit(f"Failed: {failure}.")


def trainer_of(recipe: str, steps: int, folder: str) -> SFTTrainer:
    processor = AutoProcessor.from_pretrained(MODEL, do_image_splitting=False)
    processor.image_processor.size = {"longest_edge": 512}
    small = partial(
        SFTConfig,
        output_dir=folder,
        max_steps=steps,
        per_device_train_batch_size=1,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    names = {
        "MODEL": MODEL,
        "datasets": datasets,
        "SFTConfig": small,
        "SFTTrainer": partial(SFTTrainer, processing_class=processor),
    }
    return eval(recipe.removesuffix(".train()"), names)


def check_batches(trainer: SFTTrainer) -> dict[str, int]:
    """Check the pictures and the labels of every sample, as the trainer's own loader gives them."""
    tokenizer, samples = trainer.processing_class.tokenizer, trainer.train_dataset
    per_picture = trainer.processing_class.image_seq_len
    collate = trainer.get_train_dataloader().collate_fn
    counts = dict.fromkeys(["samples", "pictures", "tokens", "labelled_tokens"], 0)
    for sample in samples:
        pictures, answer = len(sample["images"]), sample["completion"][0]["content"]
        batch = collate([sample])
        ids, labels = batch["input_ids"][0], batch["labels"][0]
        check(batch["pixel_values"].shape[1] == pictures, "pictures were lost")
        marks = (ids == trainer.model.config.image_token_id).sum()
        check(marks == pictures * per_picture, "the marks of pictures are doubled or missing")
        labelled = labels[labels != IGNORED]
        said = tokenizer.decode(labelled, skip_special_tokens=True).strip()
        check(said == answer, f"the labels are {said!r}, and the answer is {answer!r}")
        for key, count in zip(counts, [1, pictures, len(ids), len(labelled)], strict=True):
            counts[key] += count
    return counts


def loss_of(trainer: SFTTrainer, index: int, blank: bool = False) -> float:
    sample = trainer.train_dataset[index]
    if blank:
        sample["images"] = [Image.new("RGB", picture.size) for picture in sample["images"]]
    with torch.no_grad():
        return round(trainer.model.eval()(**trainer.data_collator([sample])).loss.item(), 4)


def trained(trainer: SFTTrainer) -> dict[str, Any]:
    """Train, and count the pictures that enter the vision tower at each step."""
    tower, entered = trainer.model.model.vision_model, []
    weights = tower.embeddings.patch_embedding.weight
    before = weights.detach().clone()
    hook = tower.register_forward_pre_hook(
        lambda _, args, named: entered.append(len(named["pixel_values"])), with_kwargs=True
    )
    trainer.train()
    hook.remove()
    check(not weights.equal(before), "no gradient came through the pictures")
    losses = [round(row["loss"], 4) for row in trainer.state.log_history if "loss" in row]
    return {"pictures_into_the_vision_tower": entered, "losses": losses}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="what `pathgen export --json` printed")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--out", type=Path, default=RESULTS)
    args = parser.parse_args()
    recipe = json.loads(args.report.read_text())["flag"]
    with tempfile.TemporaryDirectory() as folder:
        trainer = trainer_of(recipe, args.steps, folder)
        checked = check_batches(trainer)
        before = {"pictures": loss_of(trainer, 1), "blanked": loss_of(trainer, 1, blank=True)}
        check(before["pictures"] != before["blanked"], "the pictures do not change the loss")
        results = {
            "model": MODEL,
            "versions": {name: version(name) for name in ("trl", "transformers", "datasets")},
            "recipe": re.sub(r'(?<=data_files=").*/', "EXPORT/", recipe),
            "checked": checked,
            "loss_of_the_second_sample_before_training": before,
            "steps": trained(trainer),
            "loss_of_the_second_sample_after_training": loss_of(trainer, 1),
        }
    args.out.write_text(json.dumps(results, indent=2) + "\n")
    print(args.out.read_text())


if __name__ == "__main__":
    main()
