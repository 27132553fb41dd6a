"""The outside programs that `hosts.py` runs, a module for each."""
