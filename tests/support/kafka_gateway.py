"""A loopback proxy in front of one real broker, which withholds what managed services do."""

import contextlib
import socket
import socketserver
import struct
import threading
import time

PRODUCE, FETCH, METADATA, FIND_COORDINATOR = 0, 1, 3, 10
API_VERSIONS, CREATE_TOPICS, DELETE_RECORDS, DESCRIBE_CONFIGS = 18, 19, 21, 32
_LAST_WITH_NAMES = 12  # Later versions of Produce and Fetch name a topic by its id.


class Gateway(socketserver.ThreadingTCPServer):
    """Clients that are given `address` stay behind it. Change these at any time:

    `hidden`: the API keys that new connections are told do not exist.
    `refused`: topic settings that CreateTopics fails for.
    `blocked`: topics whose writes hang. They never arrive, and fail once the topic is removed.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, broker):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.upstream = "127.0.0.1", int(broker.rpartition(":")[2])
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.hidden, self.refused, self.blocked = set(), set(), set()
        self.fetch_waits = set()  # In milliseconds.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.blocked.clear()
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        self.asked = {}
        with contextlib.suppress(OSError), socket.create_connection(self.server.upstream) as broker:
            answers = threading.Thread(target=_pump, args=(broker, self.request, self.answer))
            answers.start()
            _pump(self.request, broker, self.question)
            answers.join()

    def question(self, frame):
        gateway = self.server
        key, version, number, name_length = struct.unpack_from(">hhih", frame)
        self.asked[number] = key, version
        if key == FETCH:
            body = 10 + name_length + (version >= 12)
            gateway.fetch_waits.add(struct.unpack_from(">ii", frame, body)[1])
        if key == CREATE_TOPICS:
            for name in gateway.refused:  # The broker then refuses it as unknown.
                frame = frame.replace(name.encode(), name.upper().encode())
        if key == PRODUCE and self.held(frame):
            while self.held(frame):
                time.sleep(0.05)
            raise ConnectionResetError
        return frame

    def held(self, frame):
        """A topic's name is followed by a count, and a longer name by something printable."""
        names = (topic.encode() for topic in set(self.server.blocked))
        return any(name + bytes([after]) in frame[:500] for name in names for after in range(32))

    def answer(self, frame):
        key, version = self.asked.pop(struct.unpack_from(">i", frame)[0])
        if key in (METADATA, FIND_COORDINATOR):
            ports = self.server.upstream[1], self.server.server_address[1]
            return frame.replace(*(b"127.0.0.1" + struct.pack(">i", port) for port in ports))
        if key == API_VERSIONS and frame[4:6] == b"\0\0":
            return self.offered(frame, compact=version >= 3)
        return frame

    def offered(self, frame, compact):
        start, width = (7, 7) if compact else (10, 6)
        end = start + width * (frame[start - 1] - compact)
        apis = [struct.unpack_from(">hhh", frame, at) for at in range(start, end, width)]
        entries = [
            struct.pack(">hhh", key, low, min(high, _LAST_WITH_NAMES)).ljust(width, b"\0")
            for key, low, high in apis
            if key not in self.server.hidden
        ]
        count = bytes([len(entries) + compact])
        return frame[: start - 1] + count + b"".join(entries) + frame[end:]


def _pump(source, sink, change):
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(OSError, struct.error), source.makefile("rb") as frames:
        while size := frames.read(4):
            frame = change(frames.read(int.from_bytes(size)))
            sink.sendall(len(frame).to_bytes(4) + frame)
    for end in source, sink:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
