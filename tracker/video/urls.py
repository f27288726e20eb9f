"""Stream addresses, and keeping their passwords out of sight."""

import re
from urllib.parse import quote, unquote

# The last @ ends the login, so that a password may hold @, # or / as it is printed on a camera.
_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]+)://(?:(?P<login>.*)@)?(?P<place>.*)", re.I | re.S)
SCHEMES = ("rtsp", "rtsps", "http", "https")


def scheme_of(source: str) -> str | None:
    match = _URL.fullmatch(source)
    return match["scheme"].lower() if match else None


def for_ffmpeg(url: str) -> str:
    """The URL with its login percent-encoded, whether or not it was already."""
    scheme, login, place = _parts(url)
    if login is None:
        return f"{scheme}://{place}"
    return f"{scheme}://{quote(unquote(login), safe=':')}@{place}"


def redacted(url: str) -> str:
    """The URL without its login, and without the secrets that cameras take in a path or query."""
    scheme, login, place = _parts(url)
    place = re.sub(r"(?i)(pass\w*|pwd|token|key|auth\w*|secret|sig\w*)=[^&]*", r"\1=***", place)
    return f"{scheme}://{'' if login is None else '***@'}{place}"


def _parts(url: str) -> tuple[str, str | None, str]:
    match = _URL.fullmatch(url)
    assert match is not None
    scheme, login, place = match.groups()
    # In rtsp://host/path?password=a@b the @ is the query's own, and there is no login.
    if login and re.match(r"[^:/@]+(:\d+)?/", login):
        return scheme.lower(), None, f"{login}@{place}"
    return scheme.lower(), login, place
