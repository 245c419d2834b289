"""The parts of `eval`: questions, their scores and baselines."""
