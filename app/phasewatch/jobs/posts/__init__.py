"""What the bot writes to GitHub, and the worker that sends it."""
