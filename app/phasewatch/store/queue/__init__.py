"""Queries for the rows that are work: deliveries, jobs, parts, posts and chores."""
