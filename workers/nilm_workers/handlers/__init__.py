"""Every kind of job, by the name in its row."""

from nilm_workers.handlers import entries, identifications, recordings
from nilm_workers.handlers.base import Handler

HANDLERS: dict[str, Handler] = entries.HANDLERS | recordings.HANDLERS | identifications.HANDLERS
