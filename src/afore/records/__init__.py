"""What a record is, and how its file is read and edited: models and pure logic."""
