"""What the client raises."""


class ArenaError(Exception):
    """The site refused a request or could not be reached. The message says why.

    ``code`` and ``field`` are those of the API's error, and ``status`` its HTTP status, if the site answered.
    """

    def __init__(
        self, message: str, code: str = "error", field: str | None = None, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.code, self.field, self.status = code, field, status
