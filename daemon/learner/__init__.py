"""The learner in the daemon: election, reading, recovery and publishing."""
