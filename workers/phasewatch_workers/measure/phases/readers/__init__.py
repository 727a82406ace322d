"""A reader for each format in which compilers report their phases."""
