"""`cel:` conditions. A library evaluates them; the rest is here.

`syntax` finds an expression's brackets, and `reads` what it reads. `fields` cuts a call down to that, so that no more
is stored. `evaluation` runs it, in the form that `loops` gives it, and `filing` refuses one that could not work.
"""
