"""The greedy pass, the moves that rework a reading, and the budget."""
