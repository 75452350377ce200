"""Sample routes through houses and word them. docs/python.md is the guide.

The names here are the public API. Each is imported on first use, so that the command line starts
quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "Data": "world.data",
    "Dataset": "formats.dataset",
    "Episode": "episode",
    "PathgenError": "errors",
    "Scan": "world.scan",
    "ablate": "analysis.ablate",
    "ablation_suite": "analysis.suite",
    "baseline": "analysis.baselines",
    "check": "analysis.check",
    "counterfactuals": "analysis.counterfactuals",
    "data_status": "world.status",
    "describe": "generate.describe",
    "diagnose": "analysis.diagnose",
    "diagnosis_table": "analysis.tables",
    "download": "world.download",
    "export": "formats.export",
    "follow": "analysis.one_text",
    "join": "generate.join",
    "leaderboard": "formats.results",
    "mask_spatial": "analysis.sll",
    "negatives": "generate.negatives",
    "pairs": "generate.pairs",
    "parse": "analysis.one_text",
    "plot": "viz.route",
    "plot_diagnosis": "viz.charts",
    "plot_distributions": "viz.charts",
    "plot_explanation": "viz.charts",
    "read": "generate.sources",
    "sample": "generate.sample",
    "score": "analysis.score",
    "stats": "analysis.stats",
    "verify": "analysis.verify",
    "view": "viz.viewer",
    "write": "formats.output",
    "write_sll": "analysis.sll",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from pathgen.analysis.ablate import ablate as ablate
    from pathgen.analysis.baselines import baseline as baseline
    from pathgen.analysis.check import check as check
    from pathgen.analysis.counterfactuals import counterfactuals as counterfactuals
    from pathgen.analysis.diagnose import diagnose as diagnose
    from pathgen.analysis.one_text import follow as follow
    from pathgen.analysis.one_text import parse as parse
    from pathgen.analysis.score import score as score
    from pathgen.analysis.sll import mask_spatial as mask_spatial
    from pathgen.analysis.sll import write_sll as write_sll
    from pathgen.analysis.stats import stats as stats
    from pathgen.analysis.suite import ablation_suite as ablation_suite
    from pathgen.analysis.tables import diagnosis_table as diagnosis_table
    from pathgen.analysis.verify import verify as verify
    from pathgen.episode import Episode as Episode
    from pathgen.errors import PathgenError as PathgenError
    from pathgen.formats.dataset import Dataset as Dataset
    from pathgen.formats.export import export as export
    from pathgen.formats.output import write as write
    from pathgen.formats.results import leaderboard as leaderboard
    from pathgen.generate.describe import describe as describe
    from pathgen.generate.join import join as join
    from pathgen.generate.negatives import negatives as negatives
    from pathgen.generate.pairs import pairs as pairs
    from pathgen.generate.sample import sample as sample
    from pathgen.generate.sources import read as read
    from pathgen.viz.charts import plot_diagnosis as plot_diagnosis
    from pathgen.viz.charts import plot_distributions as plot_distributions
    from pathgen.viz.charts import plot_explanation as plot_explanation
    from pathgen.viz.route import plot as plot
    from pathgen.viz.viewer import view as view
    from pathgen.world.data import Data as Data
    from pathgen.world.download import download as download
    from pathgen.world.scan import Scan as Scan
    from pathgen.world.status import data_status as data_status
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'pathgen' has no attribute {name!r}")
        return getattr(import_module(f"pathgen.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
