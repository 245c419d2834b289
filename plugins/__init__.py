"""Afore as a plugin or extension of the agents that have them."""
