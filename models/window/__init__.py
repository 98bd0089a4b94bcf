"""The sliding window, and the counts that it gives."""
