"""The worker: a Celery consumer that feeds its slots, and a sweeper that frees what other workers dropped."""

import logging
import secrets
import socket
import threading
import warnings
from datetime import timedelta

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_shutting_down
from django.db import DatabaseError, InterfaceError, close_old_connections, connection
from django.db.models.functions import Now
from kombu.transport import sqlalchemy as sql_transport

from nilm_arena.jobs import claims
from nilm_arena.jobs.broker import LOOK_FOR_WORK, celery_app, hint
from nilm_arena.jobs.models import Lane, Worker
from nilm_workers.slots import Slot, cuda_devices

SWEEP_SECONDS = 2.0
FORGET_AFTER = timedelta(hours=1)

logger = logging.getLogger(__name__)


class ArenaWorker:
    def __init__(self, cpu_slots: int, quick_slots: int) -> None:
        self.name = f"{socket.gethostname()[:80]}-{secrets.token_hex(4)}"
        gpus = cuda_devices()
        self.capacity = {"quick_slots": quick_slots, "cpu_slots": cpu_slots, "gpu_slots": len(gpus)}
        self.slots = [Slot(Lane.QUICK) for _ in range(quick_slots)]
        self.slots += [Slot(Lane.HEAVY, gpu) for gpu in gpus + [""] * cpu_slots]
        self.stopping = threading.Event()

    def run(self) -> None:
        """Work until SIGTERM or SIGINT. Jobs that are under way then go back to the queue."""
        app = celery_app()

        @app.task(name=LOOK_FOR_WORK)
        def look_for_work() -> None:
            self.look_for_work()

        sql_transport.Transport.polling_interval = 0.05  # It is a class attribute, not an option.
        setup_logging.connect(lambda **_: None, weak=False)  # Keeps Django's logging.
        worker_shutting_down.connect(lambda **_: self.stopping.set(), weak=False)
        warnings.filterwarnings(
            "ignore", category=SecurityWarning
        )  # Its warning to root is about pickled messages.
        sweeper = threading.Thread(target=self._sweep_until_stopped, daemon=True)
        sweeper.start()
        try:
            app.Worker(
                hostname=self.name,
                queues=[self.name],
                pool="threads",
                # One more than can be busy, so that a message is always heard.
                concurrency=len(self.slots) + 1,
                quiet=True,
                without_gossip=True,
                without_heartbeat=True,
                without_mingle=True,
            ).start()
        finally:
            self.stopping.set()
            sweeper.join()
            Worker.objects.filter(name=self.name).update(seen=Now() - FORGET_AFTER)

    def look_for_work(self) -> None:
        close_old_connections()
        try:
            for slot in self.slots:
                slot.work(self.name, self.stopping, on_claim=self._wake_idle_slots)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()

    def _wake_idle_slots(self) -> None:
        if any(slot.has_work() for slot in self.slots):
            hint([self.name])

    def _sweep_until_stopped(self) -> None:
        while not self.stopping.is_set():
            try:
                self._sweep()
            except Exception as error:
                logger.warning("A sweep failed, and will be tried again: %s", error)
                connection.close()
            self.stopping.wait(SWEEP_SECONDS)

    def _sweep(self) -> None:
        Worker.objects.update_or_create(name=self.name, defaults={"seen": Now(), **self.capacity})
        claims.free_stale()
        self._wake_idle_slots()
        _tidy_broker()


def _tidy_broker() -> None:
    """Drop the queues of workers long gone, and the delivered rows that the SQL transport keeps for ever."""
    with celery_app().pool.acquire(block=True) as broker:
        channel = broker.default_channel
        for gone in Worker.objects.filter(seen__lte=Now() - FORGET_AFTER):
            channel.queue_purge(gone.name)
            gone.delete()
        if isinstance(channel, sql_transport.Channel):
            channel.session.query(channel.message_cls).filter_by(visible=False).delete()
            channel.session.commit()
