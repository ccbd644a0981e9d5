"""The doctor's result, under its former name."""

from anu_watcher.daemon.doctor.result import Result

__all__ = ["Result"]
