"""Both taggers against model-labelled tokens of R2R train. Needs the real data.

tagger_labels.csv names tokens by their place in an instruction. Its instructions have odd path_ids,
and the nav tagger's rules were drawn up on even ones. "tags" rows list every noun and verb of 40
random instructions. "easy" rows are a random left or right after turn, the, a or your, and "hard"
rows any other.
"""

import csv
from pathlib import Path

import pathgen
from pathgen.ablation.masks import members
from pathgen.text.taggers import TAGGERS
from pathgen.text.words import TOKEN

train = pathgen.read("train")
tokens = {
    instr_id: tuple(TOKEN.findall(text))
    for episode in train
    for instr_id, text in zip(episode.instr_ids(), episode.instructions, strict=True)
}
with open(Path(__file__).with_name("tagger_labels.csv")) as stream:
    rows = list(csv.DictReader(stream))

for tagger in TAGGERS:
    print(tagger)
    for name in "nouns", "verbs":
        labelled, found = set(), set()
        for row in (row for row in rows if row["label"] == name):
            instr_id = row["instr_id"]
            labelled |= {(instr_id, int(at)) for at in row["tokens"].split()}
            found |= {(instr_id, at) for at in members(tokens[instr_id], name, tagger)}
        both = len(labelled & found)
        print(f"  {name}: precision {both / len(found):.1%}, recall {both / len(labelled):.1%}")
    for sample, label in ("easy", "direction"), ("hard", "direction"), ("hard", "other"):
        chosen = [row for row in rows if (row["sample"], row["label"]) == (sample, label)]
        masked = sum(
            int(row["tokens"]) in members(tokens[row["instr_id"]], "left-right", tagger)
            for row in chosen
        )
        print(f"  {sample} {label}: {masked} of {len(chosen)} taken for directions")
    for split in "train", "val_unseen":
        share = pathgen.stats(pathgen.read(split), tagger=tagger).sides_as_nouns
        print(f"  left and right tagged as nouns in {split}: {share:.1%}")
