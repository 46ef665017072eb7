"""Values the stock of a depot."""
