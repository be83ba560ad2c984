from nilm_workers.handlers import uploads
from nilm_workers.handlers.base import Handler

HANDLERS: dict[str, Handler] = uploads.HANDLERS
