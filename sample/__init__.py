"""A tea shop's repository, records and agent history, to try afore on."""
