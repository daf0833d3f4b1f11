"""Switches each hand-written rule off in turn, and says what that changes. Run a part from benchmarks/:

TAKEWRIGHT_DATA=FOLDER python -m ablation.labelling
"""
