"""Search by meaning: the model, its vectors, and how they join the scores of words."""
