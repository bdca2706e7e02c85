"""A model turns written rules into checks, recordings test them, and a person approves. `work.py` has the flow."""
