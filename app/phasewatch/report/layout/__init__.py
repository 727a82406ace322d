"""What a report shows, and in which order, as blocks that any format can render."""
