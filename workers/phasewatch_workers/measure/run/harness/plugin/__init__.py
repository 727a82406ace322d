"""This folder is put on the path of the project's own pytest."""
