"""The owner's changes to a draft: how its files are read, and its events and their labels."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Q

from nilm_arena.recordings.importing import lock_idle, start
from nilm_arena.recordings.models import NAMES, Direction, Draft, Event, Group, Original, Recording, Task
from nilm_arena.recordings.viewing import direction_at
from nilm_models import recordings as library
from nilm_models.errors import InputError, first_few
from nilm_models.names import MAX_NAME_LENGTH, name_key, tidy

MAX_EVENTS = 100_000


@transaction.atomic
def change_reading(row: Draft | Group | Recording, **changes: Any) -> None:
    """Set how the draft's files, some like files or one file are read. It takes effect at the next import."""
    draft = row if isinstance(row, Draft) else row.draft
    lock_idle(draft)
    changed = [name for name, value in changes.items() if getattr(row, name) != value]
    for name in changed:
        setattr(row, name, changes[name])
    row.save(update_fields=changed)
    if set(changed) - {"keep_changes"}:
        draft.imported = False
        draft.save(update_fields=["imported"])


@transaction.atomic
def remove_original(original: Original) -> Task | None:
    """Delete an upload. The preview that follows takes its recordings out of the draft."""
    lock_idle(draft := original.draft)
    original.delete()
    if not draft.originals.exists():
        draft.delete()
        return None
    Draft.objects.filter(pk=draft.pk).update(imported=False)
    return start(draft, "preview")


def classes(draft: Draft) -> list[dict[str, Any]]:
    """Each class under its commonest spelling, with its switchings and its changes of state."""
    changes = Q(direction=Direction.CHANGE)
    spellings = draft.events.exclude(label="").order_by().values("label")
    counted = spellings.annotate(events=Count("id", filter=~changes), changes=Count("id", filter=changes))
    found: dict[str, dict[str, Any]] = {}
    for row in counted.order_by("-events", "label"):
        each = found.setdefault(name_key(row["label"]), {"label": row["label"], "events": 0, "changes": 0})
        each["events"] += row["events"]
        each["changes"] += row["changes"]
    return [found[key] for key in sorted(found)]


@transaction.atomic
def rename_classes(draft: Draft, rename: Mapping[str, str]) -> None:
    """Give classes new names, all at once, so that two can swap. Equal names merge."""
    draft.dataset.lock()
    draft.refresh_from_db()
    new = {name_key(old): tidy(name) for old, name in rename.items()}
    events = list(draft.events.exclude(label="").only("label"))
    if unknown := new.keys() - {name_key(event.label) for event in events}:
        raise InputError(f"There is no class {first_few(sorted(unknown))}.", "rename")
    if not all(0 < len(name) <= MAX_NAME_LENGTH for name in new.values()):
        raise InputError(f"Every class needs a name, of at most {MAX_NAME_LENGTH} characters.", "rename")
    changed = [event for event in events if name_key(event.label) in new]
    for event in changed:
        event.label = new[name_key(event.label)]
    Event.objects.bulk_update(changed, ["label"], batch_size=500)
    draft.renames = new | {key: new.get(name_key(name), name) for key, name in draft.renames.items()}
    draft.save(update_fields=["renames"])


@transaction.atomic
def label_files(draft: Draft, recordings: Sequence[int], **names: str) -> None:
    """Say that each recording is of one appliance. Without a label, only set its events' house or device."""
    draft.dataset.lock()
    chosen = list(draft.recordings.filter(pk__in=recordings).exclude(samples=""))
    if not chosen or len(chosen) < len(set(recordings)):
        raise InputError("Choose among the draft's imported recordings.", "recordings")
    if not (names := {field: tidy(name) for field, name in names.items() if tidy(name)}):
        raise InputError("Give a label, a house or a device.", "label")
    changed = [recording.pk for recording in chosen if _label_file(recording, names)]
    if not draft.recordings.filter(pk__in=changed).update(edited=True):
        raise InputError(
            "A house or a device belongs to events, and these have none. Give a label too.", "label"
        )


def _label_file(recording: Recording, names: dict[str, str]) -> bool:
    events, steps = list(recording.events.all()), [library.Event(**step) for step in recording.steps]
    if any(event.label for event in events):
        return bool(recording.events.exclude(label="").update(**names))
    as_found = [(e.time, e.direction) for e in events] in ([], [(s.time, s.direction) for s in steps])
    if "label" not in names or not as_found:
        return bool(recording.events.update(**names))
    # Knowing that it is one appliance tells its changes of state from its switchings.
    earlier = {name: events[0].mark[name] for name in NAMES} if events else {}
    marks = library.match_labels([library.Label.model_validate(earlier | names)], steps, 1)
    recording.events.all().delete()
    return bool(Event.objects.bulk_create(Event.of_mark(recording, mark.model_dump()) for mark in marks))


@transaction.atomic
def save_event(event: Event, **changes: Any) -> Event:
    """Add, move or label an event. A new one takes its direction from the power, unless it is given."""
    recording = event.recording
    recording.draft.dataset.lock()
    if not recording.samples:
        raise InputError("Import the recording first.")
    if event.pk is None and recording.events.count() >= MAX_EVENTS:
        raise InputError(f"A recording may have {MAX_EVENTS:,} events.")
    if changes.get("time", event.time) != event.time:
        event.detected = False
    for name, value in changes.items():
        setattr(event, name, tidy(value) if name in NAMES else value)
    if event.time is not None and not 0 <= event.time <= (recording.duration or 0):
        raise InputError(f"The recording lasts from 0 to {recording.duration:g} s.", "time")
    event.direction = event.direction or direction_at(recording, event.time)
    event.save()
    _mark_edited(recording)
    return event


@transaction.atomic
def delete_event(event: Event) -> None:
    event.recording.draft.dataset.lock()
    _mark_edited(event.recording)
    event.delete()


def _mark_edited(recording: Recording) -> None:
    Recording.objects.filter(pk=recording.pk).update(edited=True)
