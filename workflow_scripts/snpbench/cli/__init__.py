"""The commands that users and rules call."""
