"""The kinds of thing of which each is one file: styles, trainers, formats and policies.

Their names are those of their files, so `--help` lists them without importing any.
"""

from collections.abc import Collection, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pathgen.errors import PathgenError

if TYPE_CHECKING:
    from pathgen.datasets.logs import LogFormat
    from pathgen.trainers.shared.target import Target, Trainer
    from pathgen.world.labels import LabelSource

T = TypeVar("T")
_PACKAGE = Path(__file__).parent
# Inside the package once installed, and beside it in a checkout.
TEMPLATES = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"


class Registry(Mapping[str, T]):
    """What the modules of some `packages` each call `attribute`, imported when it is asked for.

    duet_pretrain.py is named duet-pretrain. Subfolders are no entries, and hold shared code.
    """

    def __init__(self, attribute: str, *packages: str) -> None:
        self._attribute = attribute
        self._modules = {
            file.stem.replace("_", "-"): f"pathgen.{package}.{file.stem}"
            for package in packages
            for file in sorted(_PACKAGE.joinpath(*package.split(".")).glob("[a-z]*.py"))
        }

    def __getitem__(self, name: str) -> T:
        return getattr(import_module(self._modules[name]), self._attribute)

    def __contains__(self, name: object) -> bool:
        return name in self._modules

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


def check_choice(parameter: str, name: object, choices: Collection[str]) -> None:
    if name not in choices:
        raise PathgenError(f"There is no `{parameter}={name}`. Choose from {', '.join(choices)}.")


SAME = "same"  # The `to=` that is no target: the shape that the source came in.
STYLES = sorted(file.stem for file in TEMPLATES.glob("*.toml"))
TRAINERS: Registry["Trainer"] = Registry("TRAINER", "trainers")
# What `to=` writes: the trainers' files, and formats that belong to no one trainer.
TARGETS: Registry["Target"] = Registry("TRAINER", "trainers", "trainers.formats")
LABEL_SOURCES: Registry["LabelSource"] = Registry("SOURCE", "world.labels")
LOG_FORMATS: Registry["LogFormat"] = Registry("FORMAT", "datasets.logs")
POLICIES: Registry[Any] = Registry("POLICY", "agents.policies")
