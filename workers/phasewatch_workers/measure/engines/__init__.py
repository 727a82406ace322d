"""The things that count, a folder for each. interface.py says what an engine must offer."""
