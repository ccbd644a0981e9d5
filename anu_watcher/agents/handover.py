"""Passing an order from the watcher's systemd unit to the agents' own.

The watcher's unit is stopped as a whole, and may be unable to write worktrees or to change account. So it names a
socket, and for each connection systemd starts a separate unit, as the agents' account, with the connection as its
standard streams.
"""

import socket
import sys

from anu_watcher.agents.order import Order
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.text import excerpt, to_bytes, to_text

SOCKET_VARIABLE = "ANU_WATCHER_AGENT_SOCKET"
_RECEIPT = b"queued\n"
_SOURCE = "the agents' unit"


def hand_over(order: Order, address: str) -> None:
    """Returns once the other side has queued the order. Raises Unavailable if it has not."""
    complaint = b""
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answer:
            connection.connect(address)
            connection.sendall(to_bytes(order.as_json()))
            connection.shutdown(socket.SHUT_WR)
            # Not read to its end: systemd may keep the connection open for as long as the agent runs.
            for line in answer:
                if line == _RECEIPT:
                    return
                complaint += line
    except OSError as error:
        raise Unavailable(_SOURCE, f"{address}: {error.strerror}", "Run `anu-watcher doctor`") from None
    cause = excerpt(to_text(complaint), 1000) or "it gave no answer"
    raise Unavailable(_SOURCE, cause, "See the journal of anu-watcher-agent@*")


def receive() -> Order:
    return Order.from_json(sys.stdin.buffer.read())


def acknowledge() -> None:
    sys.stdout.buffer.write(_RECEIPT)
    sys.stdout.buffer.flush()
