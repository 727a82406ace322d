"""The steps of the analysis, which keeps shifts and findings true as values arrive."""
