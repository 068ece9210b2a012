"""Compare faces. Each matcher is one module here, named in `settings.MATCHERS`."""

from faceviewer.matching.explanation import Explanation
from faceviewer.matching.matcher import Matcher, Scores, Template, get_matcher
from faceviewer.matching.recogniser import Candidate, Identification, Outcome, Recogniser

__all__ = [
    "Candidate",
    "Explanation",
    "Identification",
    "Matcher",
    "Outcome",
    "Recogniser",
    "Scores",
    "Template",
    "get_matcher",
]
