"""The parts that run code: measuring, and the tasks that drive it."""
