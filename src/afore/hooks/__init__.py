"""The front end that agents call at each event: `afore hook AGENT [EVENT]`."""
