"""What is sent to people and to other systems."""
