"""Results as text and JSON, shared by the front ends."""
