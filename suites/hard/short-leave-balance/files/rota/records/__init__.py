"""The data file, as checked objects."""
