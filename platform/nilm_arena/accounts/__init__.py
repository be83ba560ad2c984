"""Users, their API tokens and their ways of signing in."""
