"""What a notebook shows of a segmenter."""

from distcat.job.model import TrainedModel
from distcat.pages.notebook import frequent_html


def model_html(model: TrainedModel, title: str) -> str:
    return frequent_html(model, title, ["word", "count"], "words")
