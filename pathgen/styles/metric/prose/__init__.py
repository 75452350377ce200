"""Metric templates with `[[flow]]` tables, whose clauses run on and each give a number."""
