"""What the runs do with call trees: discover phases, and explain a change."""
