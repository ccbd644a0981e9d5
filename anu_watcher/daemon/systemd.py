"""systemd's notify protocol."""

import os
import socket
from contextlib import suppress

_LONGEST_BEAT_SECONDS = 1.0
_BEATS_PER_TIMEOUT = 3


class Systemd:
    """Without systemd, it tells nobody anything."""

    def __init__(self) -> None:
        # Both are taken out of the environment, so that no hook can speak for us.
        self._address = _socket_address(os.environ.pop("NOTIFY_SOCKET", ""))
        self.beat_seconds = _beat_seconds(os.environ.pop("WATCHDOG_USEC", ""))

    def tell(self, *lines: str) -> None:
        """Never waits, and never fails."""
        if not self._address:
            return
        message = "\n".join(lines).encode()
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message, self._address)


def _socket_address(name: str) -> str:
    """A leading @ stands for the zero byte that begins an abstract address."""
    if name.startswith("@"):
        return "\0" + name[1:]
    return name


def _beat_seconds(timeout_microseconds: str) -> float:
    if not timeout_microseconds:
        return _LONGEST_BEAT_SECONDS
    timeout_seconds = int(timeout_microseconds) / 1e6
    return min(_LONGEST_BEAT_SECONDS, timeout_seconds / _BEATS_PER_TIMEOUT)
