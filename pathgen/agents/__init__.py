"""Small PyTorch agents that train on the graphs alone. docs/agents.md is the guide."""

from pathgen.errors import require

for _module in "torch", "safetensors", "h5py":
    require(_module, "agents")

from pathgen.agents.running import describe, explain, run  # noqa: E402
from pathgen.agents.training import train  # noqa: E402

__all__ = ["describe", "explain", "run", "train"]
