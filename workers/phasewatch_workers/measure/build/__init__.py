"""Turning each revision into a compiler that workloads can run."""
