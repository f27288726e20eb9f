"""Posts an event as JSON."""

import httpx

from barnface.monitor.outbox import Undelivered
from barnface.monitor.settings import Webhook
from barnface.video import urls

_TIMEOUT = 10  # seconds


def post(webhook: Webhook, event: str) -> None:
    """The address is often a secret itself, so no error repeats it."""
    url, headers = (
        urls.for_ffmpeg(webhook.url.get_secret_value()),
        {"Content-Type": "application/json"},
    )
    try:
        with httpx.stream("POST", url, content=event, headers=headers, timeout=_TIMEOUT) as answer:
            if not answer.is_success:
                raise Undelivered(f"it answered {answer.status_code}")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        raise Undelivered(type(error).__name__) from None
