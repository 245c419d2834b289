"""Search indexes over records and history. All of them are caches."""
