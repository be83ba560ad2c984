"""Running the site and its workers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from nilm_cli.output import out

commands = typer.Typer()

DataDir = Annotated[
    Path,
    typer.Option(envvar="NILM_ARENA_DATA_DIR", help="Where the database, files and secret key are kept."),
]
Port = Annotated[int, typer.Option(min=1, max=65535)]
Slots = Annotated[int | None, typer.Option(min=0, help="Trainings at once on the CPU. Default: one a core.")]
Attached = Annotated[bool, typer.Option(hidden=True, help="Stop when standard input closes.")]
DATA_DIR = Path("arena-data")
LOOPBACK = "127.0.0.1"


def set_up_django(data_dir: Path) -> None:
    import django

    os.environ["NILM_ARENA_DATA_DIR"] = str(data_dir.resolve())
    os.environ["DJANGO_SETTINGS_MODULE"] = "nilm_arena.settings"
    django.setup()


def migrate() -> None:
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    call_command("createcachetable", verbosity=0)


def _serve(port: int, data_dir: Path, slots: int | None, once_ready: Callable[[str], None]) -> None:
    from nilm_cli.supervising import check_port_is_free, supervised

    check_port_is_free(LOOPBACK, port)
    set_up_django(data_dir)
    migrate()
    worker = ["worker"] if slots is None else ["worker", "--slots", str(slots)]
    with supervised(["web", "--port", str(port)], worker) as processes:
        processes.await_port(LOOPBACK, port)
        once_ready(f"http://{LOOPBACK}:{port}")
        processes.watch()


@commands.command()
def serve(port: Port = 8000, data_dir: DataDir = DATA_DIR, slots: Slots = None) -> None:
    """Migrate the database, then run the site and a worker until Ctrl-C."""
    _serve(port, data_dir, slots, lambda url: out.print(f"NILM Arena is at {url}"))


@commands.command()
def demo(
    data: Annotated[Path | None, typer.Argument(help="Your own DATA, instead of simulated houses.")] = None,
    port: Port = 8000,
    data_dir: DataDir = DATA_DIR,
    slots: Slots = None,
) -> None:
    """Serve, fill a first leaderboard with real runs, and print a sign-in link."""
    from nilm_cli.evaluating import read_data

    events = read_data(data) if data else None

    def fill(url: str) -> None:
        from nilm_arena.accounts.sign_in_links import sign_in_path
        from nilm_arena.demo import fill_first_leaderboard

        user = fill_first_leaderboard(events, data.resolve().stem if data else "")
        out.print(f"NILM Arena is at {url}. Scores appear as they finish; Ctrl-C stops it.")
        out.print(f"Sign in once with {url}{sign_in_path(user)}")

    _serve(port, data_dir, slots, fill)


@commands.command()
def web(port: Port = 8000, data_dir: DataDir = DATA_DIR, attached: Attached = False) -> None:
    """Run the site alone, with no worker."""
    from nilm_cli.supervising import stop_with_parent
    from nilm_cli.web_server import run_web_server

    set_up_django(data_dir)
    run_web_server(f"{LOOPBACK}:{port}", stop_with_parent if attached else lambda: None)


@commands.command()
def worker(slots: Slots = None, data_dir: DataDir = DATA_DIR, attached: Attached = False) -> None:
    """Run a worker. It also takes one training at a time for each GPU that it finds."""
    import joblib

    from nilm_cli.supervising import stop_with_parent

    if attached:
        stop_with_parent()
    set_up_django(data_dir)
    from nilm_workers.worker import ArenaWorker

    ArenaWorker(cpu_slots=min(joblib.cpu_count(), 8) if slots is None else slots, quick_slots=1).run()


@commands.command()
def token(user: str, data_dir: DataDir = DATA_DIR) -> None:
    """Print a new API token for USER, who is made if need be."""
    set_up_django(data_dir)
    migrate()
    from nilm_arena.accounts.models import Token
    from nilm_arena.accounts.sign_in_links import user_named

    print(Token.issue(user_named(user), "Made on the host")[1])
