"""One module for each group of pages. A page reads its request, calls actions and renders."""
