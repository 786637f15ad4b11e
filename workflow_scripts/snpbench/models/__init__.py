"""Vectors to predictions."""
