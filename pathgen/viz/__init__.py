"""Figures, and the page for browsing a dataset."""
