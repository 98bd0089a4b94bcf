"""Tokenizer, window, stoplists, weights and snapshots. No I/O and no clock."""
