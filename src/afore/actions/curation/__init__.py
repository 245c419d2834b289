"""The steps that add, edit, accept, retire and forget share."""
