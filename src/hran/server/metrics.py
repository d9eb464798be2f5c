"""What Prometheus is told. No label holds anything that a client sent."""

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.responses import Response

SECONDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)
SIZES = (1, 2, 4, 8, 16, 32, 64)


class Metrics:
    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter("hran_requests", "Answered.", ["route", "status"], registry=own)
        self.seconds = Histogram(
            "hran_request_seconds", "Until the answer.", ["route"], registry=own, buckets=SECONDS
        )
        self.batches = Histogram("hran_batch_requests", "In a batch.", registry=own, buckets=SIZES)
        self.waiting = Gauge("hran_waiting_replies", "In the queue.", registry=own)

    def response(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
