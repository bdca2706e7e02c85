"""A scripted model's HTTP server."""

import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer


@contextmanager
def serving(handler, **scripts):
    """The handler finds each script as an iterator on `self.server`, and notes what it is sent in `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update({name: iter(script) for name, script in scripts.items()}, requests=[])
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
