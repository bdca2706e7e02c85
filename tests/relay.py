"""A relay on loopback that stands for the network in front of a PostgreSQL server, for tests and benchmarks."""

import socket
import threading
from contextlib import contextmanager, suppress

_COMMITTED = b"C\0\0\0\x0bCOMMIT"


class Relay:
    """`mode` is `up`, `down`, `hung`, or `lose a commit`, which gets through while its answer does not.

    `sent` has what the clients sent in each round trip: all that one said before the server next answered it.
    """

    def __init__(self, port):
        self.mode, self.listener, self.sockets, self.sent = "up", socket.create_server(("127.0.0.1", 0)), [], []
        self.port = self.listener.getsockname()[1]
        self._servers_port = port
        threading.Thread(target=self.accept, daemon=True).start()

    def in_front_of(self, url):
        return url.replace(f":{self._servers_port}/", f":{self.port}/")

    @contextmanager
    def counting(self):
        """Yields a list that has the block's round trips once it ends."""
        trips, before = [], len(self.sent)
        yield trips
        trips += [sent.decode(errors="replace") for sent in self.sent[before:]]

    def accept(self):
        with suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self._servers_port))
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.sockets += [client, server]
                unanswered = []
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self.pump, args=(*ends, ends[0] is client, unanswered), daemon=True).start()

    def pump(self, source, target, is_from_client, unanswered):
        with suppress(OSError):
            while (data := source.recv(65_536)) and self.mode != "down":
                if self.mode == "lose a commit" and _COMMITTED in data:
                    self.mode = "down"
                    break
                if not is_from_client:
                    unanswered.clear()
                elif unanswered:
                    unanswered[0] += data
                else:
                    unanswered.append(bytearray(data))
                    self.sent += unanswered
                if self.mode != "hung":
                    target.sendall(data)
        self.cut(source, target)

    def cut(self, *ends):
        for end in ends or (self.listener, *self.sockets):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
