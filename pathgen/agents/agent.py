"""An agent, the one file that holds it, and the device that it runs on."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from pathgen.agents.examples import END, UNKNOWN, Corpus, Example, Minibatch
from pathgen.agents.navigator import Navigator
from pathgen.agents.policy import Settings, policy_named
from pathgen.agents.senses import LOGITS, CaptionReader, Features, Senses, size_of
from pathgen.agents.walking import ActionScorer
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, decode, writing
from pathgen.overwrites import note_input
from pathgen.world.geometry import Bools

FORMAT = 2
FILE = "agent.safetensors"
STEP_LIMIT = 20
OPTIMIZER = "optimizer."


class AgentMetadata(msgspec.Struct, omit_defaults=True):
    """All but the weights. `data` is a checksum of what it trains on, and `done` counts updates.

    `feature_size` is how many values of a view it reads, of the `stored_size` that its file had.
    """

    settings: Settings
    words: list[str]
    rooms: list[str]
    feature_size: int
    longest_path: int
    data: str
    done: int = 0
    total: int = 0
    stored_size: int = 0


class Agent(nn.ModuleDict):
    """A policy's models, by name."""

    def __init__(self, metadata: AgentMetadata) -> None:
        settings, policy = metadata.settings, policy_named(metadata.settings.policy)
        sees_captions = settings.senses == "captions"
        senses = size_of(metadata.rooms, metadata.feature_size, sees_captions)
        sizes = len(metadata.words), senses, settings.width
        super().__init__({name: model(*sizes) for name, model in policy.models.items()})
        self.captions = CaptionReader() if sees_captions else None
        self.metadata, self.settings, self.policy = metadata, settings, policy
        self.ids = {word: at for at, word in enumerate(metadata.words)}
        self.first_defaults: dict[str, Any] = {}  # Those that a stored run may have begun under.
        self._hidden: set[str | None] = {settings.without}

    @property
    def navigator(self) -> Navigator:
        """The model that takes steps."""
        return cast(Navigator, self[self.policy.navigator])

    def without(self, hidden: str | None) -> "Agent":
        """An agent with the same models, from which "language" or "vision" is hidden too."""
        ablated = copy.copy(self)
        ablated._hidden = self._hidden | {hidden}
        return ablated

    @property
    def step_limit(self) -> int:
        return max(STEP_LIMIT, self.metadata.longest_path + 4)

    def batch(self, examples: list[Example], mirrored: Bools | None = None) -> Minibatch:
        batch = Minibatch.of(examples, self.ids, mirrored)
        if "language" in self._hidden:
            batch.tokens[batch.tokens > END] = UNKNOWN
        return batch

    def senses(self, corpus: Corpus, features: Features | None) -> Senses:
        size, stored = self.metadata.feature_size, self.metadata.stored_size
        if size and (features is None or features.size < size):
            raise PathgenError(f"This agent sees {size} values a view. Give such `features=`.")
        if size and stored and features and features.size not in (size, stored, size + LOGITS):
            raise PathgenError(
                f"{features.path} has {features.size} values a view, and this agent was "
                f"trained on a file with {stored}. Give that one as `features=`."
            )
        sees_rooms = self.metadata.rooms and "vision" not in self._hidden
        if sees_rooms and not set(self.metadata.rooms) & set(corpus.rooms):
            raise PathgenError(
                "This agent senses rooms, and these scans have no labels that it knows. Run "
                "`pathgen data download`, or give `rooms=`."
            )
        return Senses(
            corpus.world,
            self.metadata.rooms,
            corpus.rooms,
            features if size else None,
            size,
            blind="vision" in self._hidden,
            captions=self.captions.read(corpus) if self.captions else None,
        )

    def scorers(
        self, corpus: Corpus, features: Features | None
    ) -> Callable[[list[Example]], ActionScorer]:
        """Return a function from examples of the corpus to the navigator's scorer for them."""
        senses = self.senses(corpus, features)
        return lambda examples: self.navigator.scorer(senses, self.batch(examples).tokens)

    def save(self, folder: StrPath, moments: Mapping[str, Tensor]) -> None:
        tensors = self.state_dict() | {OPTIMIZER + key: moment for key, moment in moments.items()}
        tensors = {key: tensor.cpu() for key, tensor in tensors.items()}
        # One key, since several are written in any order.
        header = {
            "pathgen": msgspec.json.encode({"format": FORMAT, "card": self.metadata}).decode()
        }
        with writing(Path(folder, FILE), updates=True) as stream:
            stream.write(safetensors.torch.save(tensors, header))


class _Stored(msgspec.Struct):
    format: int
    card: msgspec.Raw = msgspec.Raw(b"null")


def load(folder: StrPath) -> tuple[Agent, dict[str, Tensor]]:
    """The agent, and its optimiser's moments if it is still in training."""
    file = Path(folder, FILE)
    if not file.is_file():
        raise PathgenError(f"{folder} holds no {FILE}. Give the `out=` of `pathgen agent train`.")
    try:
        note_input(file)
        with safetensors.safe_open(file, "pt") as stream:
            stored = decode((stream.metadata() or {}).get("pathgen", "{}"), _Stored, file)
        if stored.format not in (1, FORMAT):
            raise PathgenError(
                f"{file} has format {stored.format}, and this pathgen reads {FORMAT}. Upgrade it."
            )
        agent = Agent(decode(stored.card, AgentMetadata, file))
        # Not mapped into memory, or Windows could not replace the file while training resumes.
        tensors = safetensors.torch.load(file.read_bytes())
        _migrate(stored.format, agent, tensors)
        keys = [key for key in tensors if key.startswith(OPTIMIZER)]
        moments = {key.removeprefix(OPTIMIZER): tensors.pop(key) for key in keys}
        agent.load_state_dict(tensors)
    except (safetensors.SafetensorError, OSError, RuntimeError) as error:
        problem = str(error).splitlines()[0]
        raise PathgenError(f"{file} is damaged ({problem}). Copy it again.") from None
    return agent, moments


def _migrate(stored_format: int, agent: Agent, tensors: dict[str, Tensor]) -> None:
    """Bring what format 1 stored up to date, in place."""
    if stored_format == 1:
        # The last layer of a ranker's `guess` had another shape. No run reads it.
        for key in [key for key in tensors if "guess.2." in key]:
            del tensors[key]
        tensors |= {key: new for key, new in agent.state_dict().items() if "guess.2." in key}
    # Its commands meant other settings, and must still resume a run that is by now in format 2.
    settings = agent.settings
    agent.first_defaults = {"width": 64, "sampled": 0.25, "learning_rate": 0.012, "finish": 0.0}
    if settings.policy == "generative":
        agent.first_defaults |= {"steps": 600, "batch": 16, "sampled": 1 / 3}
        if settings.pretrain_steps != settings.steps:
            agent.first_defaults["pretrain_steps"] = 1200


def load_trained(folder: StrPath, device: torch.device) -> Agent:
    agent, _ = load(folder)
    done, total = agent.metadata.done, agent.metadata.total
    if done < total:
        warn(f"{folder} has had {done:,} of {total:,} updates.")
    return agent.to(device).eval()


@contextmanager
def using_device(device: str) -> Iterator[torch.device]:
    """Choose the device, and run on one thread, which is fastest for models this small.

    The caller's threads and random numbers are restored afterwards.
    """
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        chosen = torch.device(device)
        torch.zeros(1, device=chosen).item()
    except (RuntimeError, AssertionError, ImportError):
        raise PathgenError(f"PyTorch cannot use `device={device}` here. Choose cpu.") from None
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng([chosen] if chosen.type == "cuda" else []):
            yield chosen
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)
