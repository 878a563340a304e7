"""What a notebook shows of a model of morphs."""

from distcat.job.model import TrainedModel
from distcat.pages.notebook import frequent_html


def model_html(model: TrainedModel, title: str) -> str:
    return frequent_html(model, title, ["morph", "kind", "count", "examples"], "morphs")
