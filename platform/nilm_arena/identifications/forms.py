from copy import deepcopy
from typing import Any

from nilm_arena.recordings.forms import ChannelsField, ConfigForm, ReadingForm
from nilm_arena.uploads.forms import DropZoneForm
from nilm_models.recordings import Reading


class RecordingForm(DropZoneForm, ConfigForm):
    """How to read one file. Its channels can be chosen once a worker has found their ``names``."""

    config = Reading

    def __init__(self, *data: Any, names: list[str] | None = None, **options: Any) -> None:
        super().__init__(*data, **options)
        self.fields |= deepcopy(ReadingForm.base_fields)
        for kind in ("voltage", "current") if names else ():
            self.fields[kind] = ChannelsField(f"{kind.title()} channel", names or [], [])
