"""Writing a dataset under every ablation, for one trainer."""

from collections.abc import Iterable
from pathlib import Path

from pathgen.ablation.ablate import MASKS, ablate
from pathgen.datasets.read import Source, read
from pathgen.datasets.write import Progress, format_keeping_shape, rewritten_name
from pathgen.files import StrPath, together, write_errors
from pathgen.registry import SAME, check_choice
from pathgen.text.words import MASK
from pathgen.trainers.shared.export import export
from pathgen.trainers.shared.target import target_named

ORIGINAL = "original"


def mask_token(to: str) -> str:
    """What the reader of this format takes for one hidden word."""
    return MASK if to == SAME else target_named(to).mask_token


def ablation_suite(
    source: Source,
    folder: StrPath,
    *,
    to: str | None = None,
    only: Iterable[str] = (),
    vocab: StrPath | None = None,
    renumber: bool = False,
    tagger: str = "nav",
    like: str = "left-right",
    token: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, str]:
    """Write a dataset and each of its ablations in one trainer's format.

    No file appears unless all could be made. The masks of parts of speech need NLTK's tagger, which
    is fetched on first use.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        folder: Where the files go. It is made if it is missing.
        to: The format, as for `export`. The default keeps the shape of the source's file.
        only: The masks to write beside the original. The default is all, but for "swap" in a
            format that only trains.
        vocab: BERT's vocab.txt or a release of VLN-CE, as for `export`.
        renumber: Give every episode a new path_id, the same in each file.
        tagger: "nav", which knows commands and directions, or "nltk", as in the paper.
        like: The "random" mask hides as many tokens as this mask does.
        token: What stands for a hidden word. The default is "[MASK]", or one unknown word for a
            trainer that would split that.
        seed: The same seed gives the same "random" mask.
        progress: Called with 1 as each file is made.

    Returns:
        The path of each file, by the name of its mask or by "original".

    Examples:
        >>> dataset = pathgen.sample("demo", 5)
        >>> files = pathgen.ablation_suite(dataset, "suite")  # doctest: +SKIP
        >>> files["left-right"]  # doctest: +SKIP
        'suite/R2R_demo_left-right.json'
    """
    original, folder = read(source), Path(folder)
    only = [only] if isinstance(only, str) else list(only)
    for mask in only:
        check_choice("only", mask, MASKS)
    to = to or format_keeping_shape(original)
    target = None if to == SAME else target_named(to)
    token = mask_token(to) if token is None else token
    trains_only = bool(target and target.trains_only)
    only = only or [mask for mask in MASKS if not (trains_only and mask == "swap")]
    sets = {ORIGINAL: original}
    for mask in (mask for mask in MASKS if mask in only):
        ablated = ablate(original, mask, tagger=tagger, like=like, token=token, seed=seed)
        sets[mask] = target.prepare_ablation(original, ablated) if target else ablated
    if target:
        names = {mask: target.suite_file.format(f"{original.stem}_{mask}") for mask in sets}
    else:
        names = {mask: rewritten_name(original, mask) for mask in sets}
    with write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with together():
        for mask, dataset in sets.items():
            out = folder / names[mask]
            export(dataset, to, out, vocab=vocab, renumber=renumber, allow_held_out=not trains_only)
            if progress:
                progress(1)
    return {mask: str(folder / name) for mask, name in names.items()}
