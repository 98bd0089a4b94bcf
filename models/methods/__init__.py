"""Stoplist methods and weightings."""
