"""What is meant to happen."""
