"""`log` and `bisect`: which of these commits did it?"""
