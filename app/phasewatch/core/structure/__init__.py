"""What a compiler is made of, as its calls show: its phases, and an outline of its functions."""
