"""Small PyTorch agents that train on the graphs alone. docs/agents.md is the guide.

Each call imports PyTorch only when it is made, so that its help can be read without the extra.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.read import Source, Sources, read, read_all
from pathgen.datasets.write import Progress
from pathgen.errors import PathgenError, require
from pathgen.files import StrPath
from pathgen.sampling.wording import INSTRUCTIONS

if TYPE_CHECKING:
    from pathgen.agents.running import Explanation
    from pathgen.agents.training import Training

__all__ = ["describe", "explain", "run", "train"]


def train(
    sources: Sources,
    out: StrPath,
    *,
    features: StrPath | None = None,
    feature_size: int | None = None,
    follower: StrPath | None = None,
    allow_held_out: bool = False,
    device: str = "auto",
    progress: Callable[[str, int, int, float], None] | None = None,
    **options: Any,
) -> "Training":
    """Train a small agent on the navigation graphs. The same call resumes one that was stopped.

    Args:
        sources: A Dataset, a split's name, a file's path, a list of episodes or one episode.
            With a list of these, `mix` and `finish` set the share of the first.
        out: The folder for the agent. One that holds a different agent is refused.
        features: A TSV or HDF5 file with image features of each viewpoint's 36 views.
        feature_size: Read only the first so many values of each view. The default is all, but a
            file that seems to hold class scores too must be given a size.
        follower: The folder of a trained follower, which a ranker takes in place of training one.
        allow_held_out: Train on val_seen's paths, and in the houses of val_unseen and test, too.
        device: A PyTorch device, or "auto" for a GPU if there is one.
        progress: Called after each update with the stage's name, the updates made, their total
            and the last loss.
        **options: The flags of `pathgen agent train`. Three defaults are those of the three
            policies, in order.

            - policy: "discriminative" (the default), "generative" or "ranker".
            - steps: Updates in the last stage (2,000, 2,600, 300). A long run has width 96,
              sampled 0.6 and learning_rate 0.005: a generative one from 1,000 on, and a
              discriminative one from 3,000 on, which also has finish 0.1. A generative one
              with the "fidelity" teacher keeps sampled 1/3.
            - pretrain_steps: Updates of a generative agent's speaker (1,200) or of a ranker's
              follower (2,000). If `steps` is given, that is the default.
            - batch: Instructions in an update (128, 64, 32).
            - seed: The same seed gives the same weights on one machine (0).
            - senses: "geometry" (the default), "rooms" for room labels too, or "captions" for
              what a captioner saw along each way out, and no room labels.
            - without: Hide "language" or "vision", for a baseline (None).
            - teacher: "goal" (the default) heads for the goal, "path" replays the path, and
              "fidelity" leads back to the path.
            - sampled: The share of steps that the agent takes, not the teacher (0.25, 1/3, 0.25).
            - mix: The share of each batch from the sources after the first (0.75).
            - finish: The last share of the updates, which use the first source alone (0).
            - mirror: The share of episodes mirrored, house and words (0.5, or 0 with `features`).
            - negatives: A list of a ranker's extra wrong pairs: "shuffled" and "counterfactual"
              paths, and "swapped" texts (none).
            - sll: Give a ranker the spatial language loss first (False).
            - scratch: Do not start a ranker from its follower's weights (False). Its default
              steps are then 1,000, after four times as many of matching texts with paths.
            - width: The size of the hidden layers, an even number (64).
            - learning_rate: Its peak (0.012).

    Returns:
        A report with `out`, `policy`, the numbers of `instructions`, `parameters` and `updates`,
        and `resumed_at`: how many of those updates had been made before this call.

    Examples:
        >>> from pathgen import agents
        >>> report = agents.train("demo", "follower", steps=2, batch=4, width=8)
        >>> report.policy, report.instructions, report.updates
        ('discriminative', 960, 2)
    """
    _require_extra()
    from pathgen.agents import training

    return training.train(
        sources, out, features, feature_size, follower, allow_held_out, device, progress, options
    )


def run(
    agent: StrPath,
    source: Source,
    *,
    combine: StrPath | None = None,
    beta: float = 0.5,
    backtrack: bool = False,
    beam_width: int = 20,
    beams_from: Source | None = None,
    without: str | None = None,
    features: StrPath | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[dict[str, Any]]:
    """Have a trained agent follow each instruction.

    Args:
        agent: The folder that `train` wrote.
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        combine: The folder of a second agent, whose opinion of each action is added. Neither can
            be a ranker.
        beta: With `combine`, the weight of the first agent's log-probabilities, from 0 to 1. The
            second's have the rest.
        backtrack: Back up when the favourite move would close a loop. It is not for a ranker.
        beam_width: How many candidates a ranker chooses among.
        beams_from: A source with the same instr_ids, whose words find a ranker's candidates. Give
            the original of an ablated `source`, to test the ranker and not its follower.
        without: Hide "language" (every word) or "vision" (all but the headings of the ways out).
        features: The image features' file, if the agent was trained with one.
        device: A PyTorch device, or "auto" for a GPU if there is one.
        progress: Called with the number of instructions just finished.

    Returns:
        A record for each instruction, with its `instr_id` and `trajectory`, as `score` reads them.

    Examples:
        >>> from pathgen import agents
        >>> episodes = list(pathgen.read("demo"))[:4]
        >>> _ = agents.train(episodes, "follower", steps=2, batch=4, width=8)
        >>> results = agents.run("follower", episodes)
        >>> len(results), results[0]["instr_id"]
        (12, '1_0')
    """
    _require_extra()
    from pathgen.agents.agent import load_trained, using_device
    from pathgen.agents.policy import RunOptions
    from pathgen.agents.running import follow
    from pathgen.agents.senses import Features

    if not 0 <= beta <= 1 or beam_width < 1 or without not in (None, "language", "vision"):
        raise PathgenError(
            "Give `beta=` 0 to 1, `beam_width=` 1 or more, `without=` language or vision."
        )
    dataset = read(source)
    originals = None if beams_from is None else read_all([beams_from], dataset.data)[0]
    with using_device(device) as chosen:
        first = load_trained(agent, chosen)
        second = None if combine is None else load_trained(combine, chosen)
        images = None if features is None else Features(features)
        options = RunOptions(images, without, second, beta, backtrack, beam_width, originals)
        return follow(first, dataset, options, progress)


def describe(
    speaker: StrPath,
    source: Source,
    *,
    seed: int = 0,
    instructions: int = INSTRUCTIONS,
    features: StrPath | None = None,
    device: str = "auto",
) -> Dataset:
    """Word existing paths by sampling from a generative agent's speaker. Nothing proves the words.

    Args:
        speaker: The folder that `train` wrote with `policy="generative"`.
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        seed: The same seed gives the same words.
        instructions: How many wordings each path gets, from 1 to 100.
        features: The image features' file, if the agent was trained with one.
        device: A PyTorch device, or "auto" for a GPU if there is one.

    Returns:
        A Dataset of the same episodes with new instructions, which are made as they are read.

    Examples:
        >>> from pathgen import agents
        >>> episode = next(iter(pathgen.read("demo")))
        >>> _ = agents.train("demo", "generative", policy="generative", steps=2, batch=2, width=8)
        >>> (spoken,) = agents.describe("generative", episode, instructions=2)
        >>> spoken.path == episode.path, len(spoken.instructions)
        (True, 2)
    """
    _require_extra()
    from pathgen.agents import running

    return running.describe(speaker, read(source), seed, instructions, features, device)


def explain(
    agent: StrPath,
    source: Source,
    *,
    id: int | str | None = None,
    features: StrPath | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> list["Explanation"]:
    """Find which tokens decide each step of a generative agent's walk.

    Kurita and Cho's 1-TENT is 0 for a token that favours no action, and 1 for one that decides.

    Args:
        agent: The folder that `train` wrote with `policy="generative"`.
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        id: Explain only this path_id's instructions, or only this instr_id.
        features: The image features' file, if the agent was trained with one.
        device: A PyTorch device, or "auto" for a GPU if there is one.
        progress: Called with the number of instructions just finished.

    Returns:
        An explanation for each instruction, with its `instr_id`, `tokens` and `steps`. A step has
        its `viewpoint`, the number of `actions` and `one_minus_tent`, a value for each token.

    Examples:
        >>> from pathgen import agents
        >>> episode = next(iter(pathgen.read("demo")))
        >>> _ = agents.train("demo", "generative", policy="generative", steps=2, batch=2, width=8)
        >>> (explanation,) = agents.explain("generative", episode, id="1_0")
        >>> len(explanation.steps[0].one_minus_tent) == len(explanation.tokens)
        True
    """
    _require_extra()
    from pathgen.agents import running

    return running.explain(agent, read(source), id, features, device, progress)


def _require_extra() -> None:
    for module in "torch", "safetensors", "h5py":
        require(module, "agents")
