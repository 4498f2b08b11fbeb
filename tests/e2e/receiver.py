"""A server on loopback that keeps what is posted to it."""
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def receiver(*replies, certificate=None):
    """Each reply is a status and its headers, or None to hang. After them, all get 200."""
    requests, replies, closing = [], list(replies), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body,
                                            time=time.monotonic()))
            reply = replies.pop(0) if replies else (200, {})
            if not reply:
                closing.wait()
                return
            self.send_response(reply[0])
            for header in reply[1].items():
                self.send_header(*header)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}", requests
        finally:
            closing.set()
            server.shutdown()
