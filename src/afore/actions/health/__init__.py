"""What `doctor` looks at: one module for each part of this machine."""
