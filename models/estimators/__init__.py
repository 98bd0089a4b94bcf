"""The model as river and scikit-learn estimators."""
