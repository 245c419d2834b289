"""Real agents, wired by `afore setup`, against a scripted model."""
