"""The monitor's figures for Prometheus."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from barnface.monitor.service import Monitor
from barnface.monitor.vitals import LAG_BUCKETS


def registry_of(monitor: Monitor) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Figures(monitor))
    return registry


class _Figures(Collector):
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        monitor, label = self._monitor, ["camera"]
        families: list[Gauge | Counter] = [
            Gauge("barnface_camera_online", "1 while frames arrive", labels=label),
            Gauge("barnface_camera_fps", "Frames tracked a second", labels=label),
            Gauge("barnface_faces", "Faces in the last frame", labels=label),
            Gauge("barnface_alerts_open", "Alerts that have not ended", labels=label),
            Counter("barnface_frames", "Frames tracked", labels=label),
            Counter("barnface_frames_dropped", "Frames skipped to keep up", labels=label),
            Counter(
                "barnface_connection_failures", "Connections that failed or ended", labels=label
            ),
        ]
        lag = HistogramMetricFamily(
            "barnface_lag_seconds", "From a frame's arrival to its keypoints", labels=label
        )
        for name, post in monitor.posts.items():
            vitals, faces = post.camera.vitals, post.described()["faces"] or 0
            alerts = sum(camera == name for camera, _ in list(monitor.alerts.open))
            values = (
                vitals.state == "online",
                vitals.fps,
                faces,
                alerts,
                vitals.frames,
                vitals.dropped,
                vitals.failures,
            )
            for family, value in zip(families, values, strict=True):
                family.add_metric([name], value)
            bounds = [*map(str, LAG_BUCKETS), "+Inf"]
            lag.add_metric(
                [name],
                list(zip(bounds, accumulate(vitals.lag_counts), strict=True)),
                vitals.lag_sum,
            )
        yield from (*families, lag)
        yield Gauge(
            "barnface_history_saving",
            "0 while the history cannot be written",
            not monitor.database.problem,
        )
        yield Gauge(
            "barnface_events_waiting",
            "Alerts' starts and ends not yet delivered",
            sum(len(each.waiting) for each in monitor.outboxes),
        )
