"""Duties towards residents."""
