"""Work for the workers. The row is the truth, and a message is only a hint to look at it."""
