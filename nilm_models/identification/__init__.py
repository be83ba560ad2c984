"""Putting a model to work: `training.train` prepares one, and `identifying.identify` runs it on a recording."""
