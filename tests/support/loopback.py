"""An HTTP server on loopback, in a thread."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loopback:
    """Subclasses implement `answer(request)`."""

    tls = None  # a server's ssl context

    def __enter__(self):
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):
                    owner.answer(self)

            do_POST = do_GET

            def reply(self, status, body=b"", headers=None, length=None):
                self.send_response(status)
                for name, value in {
                    "Content-Length": length or len(body),
                    **(headers or {}),
                }.items():
                    if value is not None:
                        self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(128)  # past the default of 5, a client waits a second
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
            self.url = self.url.replace("http:", "https:")
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
