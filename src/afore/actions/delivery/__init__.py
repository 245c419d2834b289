"""What afore hands to an agent unasked, at each moment that a hook reports."""
