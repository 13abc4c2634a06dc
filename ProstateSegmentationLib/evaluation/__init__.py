"""Metrics, cross-validation and reports."""
