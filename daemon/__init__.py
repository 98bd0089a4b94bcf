"""The command line, configuration, run loops, HTTP and reports."""
