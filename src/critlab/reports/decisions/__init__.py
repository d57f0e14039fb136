"""What a decision rests on: rounds, other outcomes, slices, corrected rates, and one run against another."""
