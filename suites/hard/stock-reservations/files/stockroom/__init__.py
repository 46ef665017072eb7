"""Stock, lot by lot."""
