"""The work of a compiler's runtime: its collector, JIT, loader and allocator."""
