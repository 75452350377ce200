"""Load every sample of a `chat` export with LLaMA-Factory's own loader and collator.

    python benchmarks/video_llamafactory.py office/

It needs llamafactory. No model is loaded or trained. The template is `llava`, with a processor that
is put together from SmolVLM's tokenizer and CLIP's image processor.
"""

import argparse
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from llamafactory.data import SFTDataCollatorWith4DAttentionMask as Collator
from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
from llamafactory.hparams import DataArguments, ModelArguments
from transformers import AutoTokenizer, CLIPImageProcessor, LlavaProcessor, Seq2SeqTrainingArguments

TOKENIZER = "HuggingFaceTB/SmolVLM-256M-Instruct"
RESULTS = Path(__file__).parent / "results" / "video_llamafactory.json"
IGNORED = -100
PIXELS, PATCH = 224, 14


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("--out", type=Path, default=RESULTS)
    args = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    processor = LlavaProcessor(
        CLIPImageProcessor(), tokenizer, PATCH, "default", num_additional_image_tokens=1
    )
    data = DataArguments(
        template="llava", dataset="pathgen", dataset_dir=str(args.export), cutoff_len=8192
    )
    template = get_template_and_fix_tokenizer(tokenizer, data)
    with tempfile.TemporaryDirectory() as folder:
        model = ModelArguments(model_name_or_path=TOKENIZER, cache_dir=folder)
        training = Seq2SeqTrainingArguments(folder, use_cpu=True)
        loaded = get_dataset(template, model, data, training, "sft", tokenizer, processor)
        samples = list(loaded["train_dataset"])
    collate = Collator(tokenizer=tokenizer, template=template, processor=processor)
    records = list(map(json.loads, (args.export / "metadata.jsonl").read_text().splitlines()))
    for sample, record in zip(samples, records, strict=True):
        batch = collate([sample])
        labels, pictures = batch["labels"][0], len(record["file_names"])
        found = (
            len(batch["pixel_values"]),
            int((batch["input_ids"] == tokenizer.convert_tokens_to_ids("<image>")).sum()),
            tokenizer.decode(labels[labels != IGNORED], skip_special_tokens=True).strip(),
        )
        wanted = pictures, pictures * (PIXELS // PATCH) ** 2, record["completion"][0]["content"]
        if found != wanted:
            raise SystemExit(
                f"Failed: pictures, their tokens and labels are {found}, not {wanted}."
            )
    results = {
        "llamafactory": version("llamafactory"),
        "stubbed": "no model; the processor is SmolVLM's tokenizer with CLIP's image processor",
        "samples": len(samples),
        "pictures": sum(len(record["file_names"]) for record in records),
    }
    args.out.write_text(json.dumps(results, indent=2) + "\n")
    print(args.out.read_text())


if __name__ == "__main__":
    main()
