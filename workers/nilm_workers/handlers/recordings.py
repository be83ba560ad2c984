from nilm_workers.handlers.base import Handler

HANDLERS: dict[str, Handler] = {}
