"""Stream addresses, and keeping their passwords out of sight."""

import re
from urllib.parse import quote, unquote

SCHEMES = ("rtsp", "rtsps", "http", "https")

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_QUERY = re.compile(r"[?&]\w+=")
_HOST = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?(?:[/?]|$)")
# Cameras take secrets under many names, in the path too, so only a few values are shown.
_SETTING = re.compile(r"(\w*)=[^&]*")
_LOGIN_IN_PATH = re.compile(r"[\w.-]+:\d+/user=")
_HARMLESS = re.compile(r"(channel|subtype|stream)=\d+")


def scheme_of(source: str) -> str | None:
    match = _SCHEME.match(source)
    return match[1].lower() if match else None


def for_ffmpeg(url: str) -> str:
    """The URL with its login percent-encoded, whether or not it was already."""
    login, place = _login_and_place(url)
    if login is None:
        return f"{scheme_of(url)}://{place}"
    decoded = unquote(login)
    if "\ufffd" in decoded or re.search("[@#/]|%(?![0-9A-Fa-f]{2})", login):
        decoded = login  # it was typed as it is, so its % signs are its own
    return f"{scheme_of(url)}://{quote(decoded, safe=':')}@{place}"


def redacted(source: str) -> str:
    """A URL, even a mistyped one, without its login and its secrets. A plain path is unchanged."""
    if scheme := scheme_of(source):
        login, place = _login_and_place(source)
        return f"{scheme}://{'' if login is None else '***@'}{_without_values(place)}"
    if "@" in source and ":" in source.rpartition("@")[0]:
        source = "***@" + source.rpartition("@")[2]
    return _without_values(source) if ":" in source or _QUERY.search(source) else source


def _without_values(text: str) -> str:
    return _SETTING.sub(
        lambda each: each[0] if _HARMLESS.fullmatch(each[0]) else each[1] + "=***", text
    )


def _login_and_place(url: str) -> tuple[str | None, str]:
    """A password may hold @, # or / as it is printed on a camera; an @ in the query is its own."""
    rest = url.partition("://")[2]
    if _LOGIN_IN_PATH.match(rest):
        return None, rest
    login = _QUERY.split(rest)[0].rpartition("@")[0]
    if not _HOST.match(
        rest[len(login) + 1 :] if login else rest
    ):  # what looks like a query is inside the password
        login = rest.rpartition("@")[0]
    if not login or "/" in login.partition(":")[0]:
        return None, rest
    return login, rest[len(login) + 1 :]
