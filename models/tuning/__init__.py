"""Measuring what classifiers gain from a recipe, and choosing the next one."""
