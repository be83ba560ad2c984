"""What the client raises."""


class ArenaError(Exception):
    """The site refused a request or could not be reached. The message says why."""
