"""`phasewatch init`. command.py talks to the user, and rehearsal.py calls the steps in order."""
