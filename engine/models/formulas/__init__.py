"""#SAT and #DNF, with the Karp–Luby samplers and estimators."""
