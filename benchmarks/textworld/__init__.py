"""Does an agent do better with hardwon? See docs/experiment.md."""
