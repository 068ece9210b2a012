from .export import export_study as export_study
from .protocols import Experiment as Experiment
from .protocols import plan_experiment as plan_experiment
from .results import Evaluation as Evaluation
from .results import ProbeOutcome as ProbeOutcome
from .study import Study as Study
from .study import evaluate as evaluate
from .study import run_study as run_study
