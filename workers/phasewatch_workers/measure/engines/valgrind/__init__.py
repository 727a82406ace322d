"""What the engines that are Valgrind tools share."""
