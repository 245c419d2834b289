- id: afore-check
  name: afore check
  description: Check the repository's afore records.
  entry: afore check
  language: python
  # A change to any file can break a citation or a pattern, and links span all records.
  pass_filenames: false
  always_run: true
