"""How long work tells how far it has come."""

from collections.abc import Callable

#: Called with the fraction done, and what is happening.
Progress = Callable[[float, str], None]
