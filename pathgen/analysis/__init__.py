"""Measurements of datasets."""
