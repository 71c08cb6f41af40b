"""A network link to a store that can be measured and broken."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Self

from harness.ports import LOOPBACK, free_port

_CHUNK_BYTES = 256 * 1024


class Proxy:
    """Forwards TCP from `port` to a store's loopback port, for the length of a `with` block.

    All state changes on the proxy's own thread, and each method returns once its change is in force.
    """

    def __init__(self, store_port: int) -> None:
        self.port = free_port()
        self.bytes_from_store = 0
        self._store_port = store_port
        self._is_cut = False
        self._allowance: int | None = None
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._transports: set[asyncio.WriteTransport] = set()

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._relay, LOOPBACK, self.port))
        self._thread = threading.Thread(target=self._loop.run_forever, name=f"proxy-{self.port}", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._await(self._shut_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def cut(self) -> None:
        """Drops every connection, and each new one, like a store that has crashed."""
        self._apply(self._cut)

    def cut_after(self, count: int) -> None:
        """Cuts once the store has sent `count` more bytes, over all connections together."""

        def arm() -> None:
            self._allowance = count

        self._apply(arm)

    def freeze(self) -> None:
        """Keeps connections open and accepts new ones but passes nothing on, like a store that hangs."""
        self._apply(self._flowing.clear)

    def heal(self) -> None:
        """Undoes every fault. Frozen connections carry on where they stopped."""

        def restore() -> None:
            self._is_cut = False
            self._allowance = None
            self._flowing.set()

        self._apply(restore)

    def _await(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _apply(self, change: Callable[[], None]) -> None:
        async def work() -> None:
            change()

        self._await(work())

    def _cut(self) -> None:
        self._is_cut = True
        for transport in self._transports:
            transport.abort()

    async def _shut_down(self) -> None:
        self._server.close()
        self._cut()
        self._flowing.set()
        await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}), return_exceptions=True)

    async def _relay(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        try:
            from_store, to_store = await asyncio.open_connection(LOOPBACK, self._store_port, limit=_CHUNK_BYTES)
        except OSError:
            to_client.transport.abort()
            return
        ends = {to_client.transport, to_store.transport}
        self._transports |= ends
        if self._is_cut:
            self._cut()
        await asyncio.gather(
            self._pump(from_client, to_store, metered=False), self._pump(from_store, to_client, metered=True)
        )
        self._transports -= ends

    async def _pump(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, *, metered: bool) -> None:
        with contextlib.suppress(OSError):
            while chunk := await source.read(_CHUNK_BYTES):
                await self._flowing.wait()
                if sink.is_closing():
                    break
                if metered:
                    self._send_metered(chunk, sink)
                else:
                    sink.write(chunk)
                await sink.drain()
        # A frozen link does not pass on a hang-up either.
        await self._flowing.wait()
        sink.close()

    def _send_metered(self, chunk: bytes, sink: asyncio.StreamWriter) -> None:
        allowed = chunk[: self._allowance]
        self.bytes_from_store += len(allowed)
        sink.write(allowed)
        if self._allowance is not None:
            self._allowance -= len(allowed)
            if self._allowance == 0:
                self._cut()
