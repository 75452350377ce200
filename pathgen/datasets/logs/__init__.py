"""Pose logs: one module for each format. `shared/log.py` has what they all give."""
