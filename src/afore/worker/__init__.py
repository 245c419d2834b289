"""A process beside `afore mcp` that answers hooks and plain searches, with everything loaded."""
