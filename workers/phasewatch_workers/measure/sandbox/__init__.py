"""Running a command at fixed paths, confined where the machine allows it."""
