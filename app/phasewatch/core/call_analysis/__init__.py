"""What recorded calls tell: who caused a change, and what the phases are."""
