"""Celery, set up to carry JSON and do nothing else."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from celery import Celery
from kombu import Consumer, Producer, Queue
from kombu.exceptions import KombuError

from reach_sandbox.errors import ReachError
from reach_sandbox.fleet.messages import LONGEST_LIFE

_PATIENCE = 3
_OF_A_WORKER = {"socket_timeout": 10}
_OF_A_SENDER = dict.fromkeys(("socket_timeout", "read_timeout", "write_timeout"), _PATIENCE)
"""The first is for Redis. Without the others, a frozen RabbitMQ holds the sender for ever."""
REPLIES = "reach.reply."


def make_app(broker: str, timeouts: Mapping[str, float] = _OF_A_WORKER) -> Any:
    app = Celery("reach", set_as_current=False, fixups=[])
    app.conf.update(
        broker_read_url=broker,
        broker_write_url=broker,
        broker_connection_timeout=_PATIENCE,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"socket_connect_timeout": _PATIENCE, **timeouts},
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_acks_late=False,  # a sender asks again by itself, and knows when that is safe
        worker_enable_remote_control=False,
        worker_send_task_events=False,
    )
    return app


def queue_of(host: str) -> str:
    return f"reach.host.{host}"


def task_name(verb: str) -> str:
    return f"reach.{verb}"


def send_reply(app: Any, queue: str, envelope: object) -> None:
    with app.producer_or_acquire() as producer:
        producer.publish(envelope, exchange="", routing_key=queue, serializer="json")


class Channel:
    """A sender's connection, which it makes again after an error."""

    def __init__(self, broker: str) -> None:
        self._app = make_app(broker, _OF_A_SENDER)
        self.reply_to = REPLIES + os.urandom(12).hex()
        self._queue = Queue(self.reply_to, expires=LONGEST_LIFE)
        self._connection: Any = None
        self._heard: list[object] = []

    def send(self, host: str, verb: str, envelope: object) -> None:
        with self._connected():
            options = {"queue": queue_of(host), "producer": self._producer, "retry": False}
            self._app.send_task(
                task_name(verb), [envelope], argsrepr="", ignore_result=True, **options
            )

    def receive(self, seconds: float) -> list[object]:
        with self._connected(), suppress(TimeoutError):
            self._connection.drain_events(timeout=seconds)
        heard, self._heard = self._heard, []
        return heard

    def close(self) -> None:
        if self._connection:
            with suppress(ReachError), self._connected():
                self._queue(self._producer.channel).delete()
                self._connection.release()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        connection = self._connection or self._app.connection_for_write()
        try:
            if self._connection is None:
                connection.ensure_connection(max_retries=0)
                self._producer = Producer(connection.channel())
                consumer = Consumer(
                    connection.channel(), [self._queue], no_ack=True, accept=["json"]
                )
                consumer.register_callback(lambda body, _: self._heard.append(body))
                consumer.consume()
                self._connection = connection
            yield
        except (
            KombuError,
            OSError,
            *connection.connection_errors,
            *connection.channel_errors,
        ) as error:
            self._connection = None
            connection.collect()
            raise ReachError(f"the broker {connection.as_uri()}: {error}") from None
