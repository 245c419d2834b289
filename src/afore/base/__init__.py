"""What every layer needs: errors, refs, locations, git, safe writes, secrets and dates."""
