"""NavGPT's records, under the name that MapGPT wants: chen-judge/MapGPT."""

from dataclasses import replace

from pathgen.trainers.formats import navgpt

# Its script stops after 10 instructions. Without --save_pred it keeps no trajectory. It takes
# this model only with JSON, and finds its packages only when run as a module.
_RUN = (
    'python -m vln.main_gpt --root_dir ../datasets --img_root "${{IMG_ROOT:?}}" '
    "--llm gpt-4o-2024-05-13 --response_format json --save_pred"
)


TRAINER = replace(
    navgpt.TRAINER,
    name="mapgpt",
    file="R2R_{}_processed.json",
    goes="../datasets/R2R/annotations/{file}, from MapGPT's root",
    flag="--split $(basename {file} .json)",
    then=("with IMG_ROOT set to its images, run " + _RUN + " {flag}",),
    name_holds="processed",
    # It writes a file for each instruction, named without the split. So each split gets a folder,
    # and its files are then joined.
    evaluation=(
        "cp {folder}/{files} ../datasets/R2R/annotations/",
        "(for name in {each}; do out={folder}/mapgpt/$name; "
        + _RUN
        + ' --split R2R_"$name"_processed --output_dir "$out" || exit; '
        "python -c 'import json, sys; json.dump([json.load(open(f)) for f in sys.argv[1:]], "
        'sys.stdout)\' "$out"/preds/case_*.json > "$out.json"; done)',
    ),
    results="{folder}/mapgpt/{each}.json",
)
