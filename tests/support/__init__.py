"""What the tests share: a scratch machine, and builders for the files on it."""
