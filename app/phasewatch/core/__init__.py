"""Pure logic: config, measurements, statistics and verdicts. No I/O."""
