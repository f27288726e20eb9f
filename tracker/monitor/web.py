"""The page's routes, and the API. docs/monitor-reference.md describes them."""

import csv
import io
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Body, Depends, FastAPI, HTTPException, Query
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from barnface.monitor import media
from barnface.monitor.alerts import iso
from barnface.monitor.guard import Guard
from barnface.monitor.history import DAY
from barnface.monitor.metrics import registry_of
from barnface.monitor.post import Post
from barnface.monitor.service import Monitor

_MOST_ROWS = 50_000
_LONGEST_SNOOZE = 366 * 24 * 60  # minutes
_Number = Annotated[int, Query(ge=0, lt=2**53)]
_Format = Annotated[Literal["json", "csv"], Query(alias="format")]


def application(monitor: Monitor) -> Guard:
    app = FastAPI(openapi_url=None)  # its pages of documentation load scripts from the internet
    registry, zone = registry_of(monitor), monitor.settings.timezone

    def post_named(camera: str) -> Post:
        if camera not in monitor.posts:
            raise HTTPException(404, "there is no camera of this name")
        return monitor.posts[camera]

    def span_of(start: datetime | None = None, end: datetime | None = None) -> tuple[float, float]:
        """The last day unless told, from a whole minute."""
        if not all(1970 < each.year < 3000 for each in (start, end) if each):
            raise HTTPException(422, "start and end must be in this millennium")
        first, last = (
            each and each.replace(tzinfo=each.tzinfo or zone).timestamp() for each in (start, end)
        )
        last = last or time.time()
        return (first or last - DAY) // 60 * 60, last

    def table(rows: list[dict[str, Any]], kind: str, name: str) -> Response:
        for row in rows:
            local = datetime.fromtimestamp(row["time"]).astimezone(zone).isoformat()
            row |= {key: iso(row[key]) for key in ("time", "end") if key in row} | {
                "local_time": local
            }
        if kind == "json":
            return JSONResponse(rows)
        text, columns = (
            io.StringIO(),
            dict.fromkeys(("time", "local_time", *(key for row in rows for key in row))),
        )
        writer = csv.DictWriter(text, list(columns))
        writer.writeheader()
        writer.writerows(rows)
        return Response(
            text.getvalue(),
            200,
            {"Content-Disposition": f"attachment; filename={name}.csv"},
            "text/csv",
        )

    def saved(change: Callable[[], object]) -> Response:
        try:
            change()
        except ValueError as error:
            raise HTTPException(422, str(error)) from None
        monitor.database.flush()
        return Response(status_code=204)

    Chosen = Annotated[Post, Depends(post_named)]
    Span = Annotated[tuple[float, float], Depends(span_of)]

    @app.get("/healthz")
    def health() -> Response:
        return JSONResponse({"ok": monitor.healthy}, 200 if monitor.healthy else 503)

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/api/cameras")
    def cameras() -> Response:
        return JSONResponse([post.described() for post in monitor.posts.values()])

    @app.get("/api/problems")
    def problems() -> Response:
        return JSONResponse(monitor.problems)

    @app.get("/api/picture")
    def picture(post: Chosen) -> Response:
        if not (latest := post.camera.latest):
            raise HTTPException(404, "this camera has sent no picture yet")
        return Response(media.jpeg(latest, monitor.skeleton), media_type="image/jpeg")

    @app.get("/api/history")
    def history(
        post: Chosen,
        span: Span,
        minutes: Annotated[int, Query(ge=1, le=10**6)] = 1,
        kind: _Format = "json",
    ) -> Response:
        if span[1] - span[0] > 60 * minutes * _MOST_ROWS:
            raise HTTPException(
                422, f"that is over {_MOST_ROWS} rows: ask for less time, or more minutes to a row"
            )
        return table(post.history.periods(*span, 60 * minutes), kind, "history")

    @app.get("/api/bouts")
    def bouts(post: Chosen, span: Span, kind: _Format = "json") -> Response:
        if len(found := post.history.bouts(*span, _MOST_ROWS + 1)) > _MOST_ROWS:
            raise HTTPException(422, f"that is over {_MOST_ROWS} rows: ask for less time")
        return table(found, kind, "bouts")

    @app.get("/api/alerts")
    def alerts(
        camera: str | None = None,
        before: _Number = 0,
        count: Annotated[int, Query(ge=1, le=1000)] = 20,
    ) -> Response:
        def links(number: int) -> dict[str, str | None]:
            files = {"snapshot": f"{number}.jpg", "clip": f"{number}.mp4"}
            return {
                key: f"alerts/{name}" if (monitor.media / name).exists() else None
                for key, name in files.items()
            }

        return JSONResponse(
            [
                each.described() | links(each.id)
                for each in monitor.alerts.newest(camera, before, count)
            ]
        )

    @app.post("/api/alerts/{number}/acknowledge")
    def acknowledge(number: int) -> Response:
        if not (0 < number < 2**53 and monitor.alerts.acknowledge(number, time.time())):
            raise HTTPException(404, "there is no such alert")
        return saved(lambda: None)

    @app.post("/api/snooze")
    def snooze(
        post: Chosen, minutes: Annotated[float, Query(ge=0, le=_LONGEST_SNOOZE)]
    ) -> Response:
        return saved(lambda: post.watch.snooze(minutes and time.time() + 60 * minutes))

    @app.post("/api/reset-baseline")
    def reset_baseline(post: Chosen) -> Response:
        return saved(lambda: post.watch.reset_baseline(time.time()))

    @app.get("/api/zones")
    def zones(post: Chosen) -> Response:
        return JSONResponse(post.regions())

    @app.put("/api/zones")
    def draw(
        post: Chosen,
        zones: Annotated[dict[str, list[float]], Body()],
        ignore: Annotated[list[list[float]], Body()],
    ) -> Response:
        return saved(lambda: post.draw(zones, ignore))

    app.mount("/alerts", StaticFiles(directory=monitor.media))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return Guard(app, monitor.settings.server)
