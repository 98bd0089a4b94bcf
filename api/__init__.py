"""A streaming stoplist and term weighting for online text classifiers."""
