"""systemd's notify protocol."""

import os
import socket
from contextlib import suppress


class Systemd:
    def __init__(self) -> None:
        # Taken out of the environment, so that no hook can speak for us.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        self.beat_seconds = min(1.0, int(os.environ.pop("WATCHDOG_USEC", "") or 3e6) / 3e6)

    def tell(self, *lines: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.setblocking(False)
                channel.sendto(
                    "\n".join(lines).encode(), self._address.replace("@", "\0", self._address.startswith("@"))
                )
