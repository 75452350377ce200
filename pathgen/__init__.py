"""Sample routes through houses and word them. docs/python.md is the guide.

The names here are the public API. Each is imported on first use, so that the command line starts
quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.5.0"

_HOMES = {
    "Data": "world.data",
    "Dataset": "datasets.dataset",
    "Episode": "datasets.episode",
    "Event": "routes.events",
    "PathgenError": "errors",
    "Scan": "world.scan",
    "Trajectory": "routes.trajectory",
    "ablate": "ablation.ablate",
    "ablation_suite": "ablation.suite",
    "audit": "checking.audit",
    "audit_text": "checking.audit",
    "baseline": "scoring.baselines",
    "check": "trainers.shared.check",
    "counterfactuals": "scoring.counterfactuals",
    "data_status": "world.data",
    "describe": "sampling.describe",
    "describe_path": "sampling.describe",
    "diagnose": "scoring.diagnose",
    "diagnosis_table": "scoring.diagnosis",
    "download": "world.download",
    "export": "trainers.shared.export",
    "follow": "styles.calls",
    "join": "sampling.join",
    "leaderboard": "scoring.score",
    "mask_spatial": "ablation.sll",
    "negatives": "sampling.negatives",
    "pairs": "sampling.pairs",
    "parse": "styles.calls",
    "plot": "viz.route",
    "plot_diagnosis": "viz.charts",
    "plot_distributions": "viz.charts",
    "plot_explanation": "viz.charts",
    "probe": "ablation.probe",
    "read": "datasets.read",
    "repair": "checking.repair",
    "sample": "sampling.sample",
    "score": "scoring.score",
    "scores_table": "scoring.score",
    "stats": "scoring.stats",
    "study": "scoring.study",
    "suite_recipe": "trainers.shared.recipes",
    "verify": "checking.verify",
    "view": "viz.viewer",
    "write": "datasets.write",
    "write_sll": "ablation.sll",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from pathgen.ablation.ablate import ablate as ablate
    from pathgen.ablation.probe import probe as probe
    from pathgen.ablation.sll import mask_spatial as mask_spatial
    from pathgen.ablation.sll import write_sll as write_sll
    from pathgen.ablation.suite import ablation_suite as ablation_suite
    from pathgen.checking.audit import audit as audit
    from pathgen.checking.audit import audit_text as audit_text
    from pathgen.checking.repair import repair as repair
    from pathgen.checking.verify import verify as verify
    from pathgen.datasets.dataset import Dataset as Dataset
    from pathgen.datasets.episode import Episode as Episode
    from pathgen.datasets.read import read as read
    from pathgen.datasets.write import write as write
    from pathgen.errors import PathgenError as PathgenError
    from pathgen.routes.events import Event as Event
    from pathgen.routes.trajectory import Trajectory as Trajectory
    from pathgen.sampling.describe import describe as describe
    from pathgen.sampling.describe import describe_path as describe_path
    from pathgen.sampling.join import join as join
    from pathgen.sampling.negatives import negatives as negatives
    from pathgen.sampling.pairs import pairs as pairs
    from pathgen.sampling.sample import sample as sample
    from pathgen.scoring.baselines import baseline as baseline
    from pathgen.scoring.counterfactuals import counterfactuals as counterfactuals
    from pathgen.scoring.diagnose import diagnose as diagnose
    from pathgen.scoring.diagnosis import diagnosis_table as diagnosis_table
    from pathgen.scoring.score import leaderboard as leaderboard
    from pathgen.scoring.score import score as score
    from pathgen.scoring.score import scores_table as scores_table
    from pathgen.scoring.stats import stats as stats
    from pathgen.scoring.study import study as study
    from pathgen.styles.calls import follow as follow
    from pathgen.styles.calls import parse as parse
    from pathgen.trainers.shared.check import check as check
    from pathgen.trainers.shared.export import export as export
    from pathgen.trainers.shared.recipes import suite_recipe as suite_recipe
    from pathgen.viz.charts import plot_diagnosis as plot_diagnosis
    from pathgen.viz.charts import plot_distributions as plot_distributions
    from pathgen.viz.charts import plot_explanation as plot_explanation
    from pathgen.viz.route import plot as plot
    from pathgen.viz.viewer import view as view
    from pathgen.world.data import Data as Data
    from pathgen.world.data import data_status as data_status
    from pathgen.world.download import download as download
    from pathgen.world.scan import Scan as Scan
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'pathgen' has no attribute {name!r}")
        return getattr(import_module(f"pathgen.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
