"""What a session is, whichever agent wrote it: models and pure logic."""
