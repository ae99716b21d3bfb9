"""Controllers connect the widgets to the Console. `wiring.py` makes each one, and gives it what it needs."""
