"""What the clock has to say about a change, beside the counts."""
