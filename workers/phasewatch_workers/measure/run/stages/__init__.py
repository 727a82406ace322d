"""The stages that a case goes through. Each returns frozen results; flow.py has their order."""
