"""A project's own benchmarks, each as a case with the cost of one iteration."""
