"""What each step of a build really reads and writes, and what may therefore be reused."""
