"""What a model's cosines mean. Some put unrelated sentences at 0.1 and some at 0.7, so each is measured first."""

from functools import lru_cache

import numpy as np

from hardwon.meaning.embedder import Embedder, Vector

_EVERYDAY_REQUESTS = (
    "Fix the failing test and commit the change.",
    "Please review this code and tell me what is wrong.",
    "Continue with the next step of the plan.",
    "Add this feature to the app and update the docs.",
    "That did not work, try again.",
    "Refactor this file to make it simpler.",
    "Run the build and check for errors.",
    "Explain how this function works.",
    "Create a pull request and push the branch.",
    "Why is the server returning an error?",
    "Look at the project and implement the task.",
    "Change the button on the settings page.",
)
_UNRELATED = 0.18  # their mean cosine with one another in the default model, which the thresholds were set with


class Scale:
    def __init__(self, embedder: Embedder) -> None:
        requests = np.array([embedder.embed(text) for text in _EVERYDAY_REQUESTS])
        unrelated = float((requests @ requests.T)[np.triu_indices(len(requests), 1)].mean())
        self._stretch = (1 - _UNRELATED) / (1 - unrelated)
        self._everyday: Vector = requests.mean(axis=0)

    def closeness(self, cosine: float) -> float:
        """Convert a cosine to what the default model would give."""
        return 1 - (1 - cosine) * self._stretch

    def centred(self, vector: Vector) -> Vector:
        return vector - self._everyday

    def blandness(self, vector: Vector) -> float:
        """Measure how like any request at all this one is. A bland one is a little close to many lessons."""
        return self.closeness(float(self._everyday @ vector))


of = lru_cache(maxsize=4)(Scale)
