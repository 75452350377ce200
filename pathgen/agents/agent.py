"""A trained agent, and the one file that holds it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from pathgen.agents.features import Features
from pathgen.agents.policies import Follower, Policy, Speaker
from pathgen.agents.ranker import Ranker
from pathgen.agents.senses import Senses, size_of
from pathgen.agents.settings import Settings
from pathgen.agents.tasks import END, UNKNOWN, Batch, Task, Tasks
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, decode, writing
from pathgen.world.geometry import Bools

FORMAT = 1
FILE = "agent.safetensors"
STEP_LIMIT = 20
OPTIMIZER = "optimizer."
_MODELS: dict[str, dict[str, type[nn.Module]]] = {
    "discriminative": {"follower": Follower},
    "generative": {"speaker": Speaker, "generative": Speaker},
    "ranker": {"follower": Follower, "ranker": Ranker},
}


class Card(msgspec.Struct):
    """All but the weights. `data` is a checksum of what it trains on, and `done` counts updates."""

    settings: Settings
    words: list[str]
    rooms: list[str]
    feature_size: int
    longest_path: int
    data: str
    done: int = 0
    total: int = 0


class Agent(nn.ModuleDict):
    """A policy's models, by name."""

    def __init__(self, card: Card) -> None:
        sizes = len(card.words), size_of(card.rooms, card.feature_size), card.settings.width
        super().__init__({name: it(*sizes) for name, it in _MODELS[card.settings.policy].items()})
        self.card = card
        self.ids = {word: at for at, word in enumerate(card.words)}
        self.without = {card.settings.without}

    @property
    def policy(self) -> Policy:
        """The model that takes steps."""
        return getattr(self, "generative" if "generative" in self else "follower")

    @property
    def step_limit(self) -> int:
        return max(STEP_LIMIT, self.card.longest_path + 4)

    def batch(self, tasks: list[Task], mirrored: Bools | None = None) -> Batch:
        batch = Batch.of(tasks, self.ids, mirrored)
        if "language" in self.without:
            batch.tokens[batch.tokens > END] = UNKNOWN
        return batch

    def senses(self, tasks: Tasks, features: Features | None) -> Senses:
        size = self.card.feature_size
        if size and (features is None or features.size != size):
            raise PathgenError(f"This agent sees {size} values a view. Give such --features.")
        if self.card.rooms and not set(self.card.rooms) & set(tasks.rooms):
            warn("This agent senses rooms, and these scans have no labels that it knows.")
        blind = "vision" in self.without
        return Senses(tasks.world, self.card.rooms, tasks.rooms, features if size else None, blind)

    def save(self, folder: StrPath, optimizer: dict[str, Tensor]) -> None:
        tensors = self.state_dict() | {OPTIMIZER + key: it for key, it in optimizer.items()}
        # One key, since several are written in any order.
        about = {"pathgen": msgspec.json.encode({"format": FORMAT, "card": self.card}).decode()}
        with writing(Path(folder, FILE)) as stream:
            stream.write(safetensors.torch.save({k: v.cpu() for k, v in tensors.items()}, about))


class _Stored(msgspec.Struct):
    format: int
    card: msgspec.Raw = msgspec.Raw(b"null")


def load(folder: StrPath) -> tuple[Agent, dict[str, Tensor]]:
    """The agent, and its optimizer's state if it is still in training."""
    file = Path(folder, FILE)
    if not file.is_file():
        raise PathgenError(f"{folder} holds no {FILE}. Give the --out of `pathgen agent train`.")
    try:
        with safetensors.safe_open(file, "pt") as stream:
            stored = decode((stream.metadata() or {}).get("pathgen", "{}"), _Stored, file)
        if stored.format != FORMAT:
            raise PathgenError(
                f"{file} has format {stored.format}, and this pathgen reads {FORMAT}. Upgrade it."
            )
        agent, tensors = Agent(decode(stored.card, Card, file)), safetensors.torch.load_file(file)
        keys = [key for key in tensors if key.startswith(OPTIMIZER)]
        optimizer = {key.removeprefix(OPTIMIZER): tensors.pop(key) for key in keys}
        agent.load_state_dict(tensors)
    except (safetensors.SafetensorError, OSError, RuntimeError) as error:
        problem = str(error).splitlines()[0]
        raise PathgenError(f"{file} is damaged ({problem}). Copy it again.") from None
    return agent, optimizer


def trained(folder: StrPath, device: torch.device) -> Agent:
    agent, _ = load(folder)
    if agent.card.done < agent.card.total:
        warn(f"{folder} has had {agent.card.done:,} of {agent.card.total:,} updates.")
    return agent.to(device).eval()


@contextmanager
def computing(device: str) -> Iterator[torch.device]:
    """On one thread, which is fastest for models this small and the same on any number of cores.
    The caller's threads and random numbers are restored."""
    try:
        chosen = (
            torch.device("cuda" if torch.cuda.is_available() else "cpu")
            if device == "auto"
            else torch.device(device)
        )
        torch.zeros(1, device=chosen).item()
    except (RuntimeError, AssertionError, ImportError):
        raise PathgenError(f"PyTorch cannot use --device {device} here. Choose cpu.") from None
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng([chosen] if chosen.type == "cuda" else []):
            yield chosen
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)
