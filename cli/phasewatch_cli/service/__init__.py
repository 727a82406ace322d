"""The commands that run the service and look after its database."""
