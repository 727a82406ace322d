"""`phasewatch init`. command.py talks to the user, and trial.py calls the steps in order."""
