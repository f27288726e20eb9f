"""The monitor's settings file. docs/monitor-reference.md has every key."""

import difflib
import ipaddress
import os
import re
import tomllib
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import quote

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, SecretStr

from barnface.errors import SettingsError
from barnface.monitor.hours import Hours
from barnface.video import urls
from barnface.video.wall_clock import time_zone
from barnface.zones import MAX_ZONES, Zone

MAX_CAMERAS = 64
_LARGEST = 1 << 20  # bytes
_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")

_Minutes = Annotated[float, Field(ge=0, le=2880)]
_Hours = Annotated[Hours, PlainValidator(Hours.parse)]


class _Table(pydantic.BaseModel, extra="forbid", hide_input_in_errors=True):
    pass


class Rules(_Table):
    """A limit of 0 turns its rule off."""

    offline_minutes: _Minutes = 5
    blinded_minutes: _Minutes = 15
    no_face_minutes: _Minutes = 0
    no_chewing_minutes: _Minutes = 240
    weaving_minutes: _Minutes = 10
    head_down_minutes: _Minutes = 0
    unusual_night: bool = True
    night: _Hours = Hours.parse("20:00-06:00")
    hours: Annotated[
        list[_Hours], BeforeValidator(lambda each: [each] if isinstance(each, str) else each)
    ] = []


def _plain_name(name: str) -> str:
    if not 0 < len(name.strip()) <= 80 or re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", name):
        raise ValueError("a name has 1 to 80 characters, on one line")
    return name.strip()


class CameraSettings(_Table, coerce_numbers_to_str=True):
    name: Annotated[str, AfterValidator(_plain_name)]
    source: Annotated[
        SecretStr, BeforeValidator(lambda each: str(each) if type(each) is int else each)
    ]
    username: str = ""
    password: SecretStr = SecretStr("")
    fps: float = Field(default=15, ge=1, le=120)
    head_down: float = Field(default=1 / 3, ge=0, le=1)
    zones: dict[str, list[float]] = Field(default={}, max_length=MAX_ZONES)
    ignore: list[list[float]] = Field(default=[], max_length=MAX_ZONES)
    alerts: Rules = Rules()

    @pydantic.field_validator("source")
    @classmethod
    def _is_readable(cls, source: SecretStr) -> SecretStr:
        if urls.scheme_of(source.get_secret_value().strip()) not in (None, *urls.SCHEMES):
            raise ValueError(f"an address starts with one of {', '.join(urls.SCHEMES)}")
        if source.get_secret_value().strip().endswith("://"):
            raise ValueError("the address names no camera")
        return SecretStr(source.get_secret_value().strip())

    @pydantic.field_validator("zones", "ignore")
    @classmethod
    def _are_regions(cls, regions: Any) -> Any:
        for name, numbers in (
            regions.items() if isinstance(regions, dict) else enumerate(regions, 1)
        ):
            Zone.of(str(name), numbers)
        return regions

    @property
    def address(self) -> str:
        """The source, with its login. Never show it."""
        source = self.source.get_secret_value()
        if not (self.username and urls.scheme_of(source)):
            return source
        login = ":".join(
            quote(each, safe="") for each in (self.username, self.password.get_secret_value())
        )
        return source.replace("://", f"://{login}@", 1)

    @pydantic.model_validator(mode="after")
    def _has_a_whole_login(self) -> Self:
        if self.password.get_secret_value() and not self.username:
            raise ValueError("a password needs a username")
        if self.username and urls.redacted(self.source.get_secret_value()).count("***@"):
            raise ValueError("give the login in source or in username and password, not in both")
        return self


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Server(_Table):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8080, ge=0, le=65_535)
    password: SecretStr = SecretStr("")
    names: list[str] = []

    @pydantic.model_validator(mode="after")
    def _is_safe(self) -> Self:
        if (self.names or not is_loopback(self.host)) and not self.password.get_secret_value():
            raise ValueError(
                "password is needed where host is not this machine's loopback, or names is set"
            )
        return self


class Storage(_Table):
    folder: Path = Path("barnface-data")
    keep_days: int = Field(default=400, ge=1, le=36_500)
    max_gb: float = Field(default=5, gt=0, le=1e6)


class Webhook(_Table):
    url: SecretStr

    @pydantic.field_validator("url")
    @classmethod
    def _is_http(cls, url: SecretStr) -> SecretStr:
        if urls.scheme_of(url.get_secret_value()) not in ("http", "https"):
            raise ValueError("it must start with http:// or https://")
        return url


class Mqtt(_Table):
    host: str = Field(pattern=r"^[\w.:-]+$")
    port: int = Field(default=1883, ge=1, le=65_535)
    username: str = ""
    password: SecretStr = SecretStr("")
    tls: bool = False
    topic: str = Field(default="barnface", pattern=r"^[\w-]+(/[\w-]+)*$", max_length=100)
    discovery: bool = True


class Settings(_Table):
    version: Literal[1] = 1
    timezone: Annotated[tzinfo | None, PlainValidator(lambda text: time_zone(str(text)))] = None
    model: str = "fast"
    backend: Literal["auto", "cpu", "cuda", "tensorrt"] = "auto"
    camera: list[CameraSettings] = Field(min_length=1, max_length=MAX_CAMERAS)
    server: Server = Server()
    storage: Storage = Storage()
    alerts: Rules = Rules()
    webhook: Webhook | None = None
    mqtt: Mqtt | None = None

    def rules_of(self, camera: CameraSettings) -> Rules:
        own = {key: getattr(camera.alerts, key) for key in camera.alerts.model_fields_set}
        return self.alerts.model_copy(update=own)


def load_settings(path: Path) -> Settings:
    """No error quotes a value, since any may hold a password. Paths are relative to the file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LARGEST + 1)
        if len(text) > _LARGEST:
            raise ValueError(f"it is over {_LARGEST >> 20} MiB")
        settings = Settings.model_validate(_expanded(tomllib.loads(text), ()))
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise SettingsError(f"{path} is not in UTF-8: save it so") from None
    except pydantic.ValidationError as error:
        raise SettingsError(f"{path}: " + "; ".join(map(_explained, error.errors()[:5]))) from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from None

    folder, names = path.absolute().parent, set()
    settings.storage.folder = folder / settings.storage.folder.expanduser()
    if settings.model not in ("fast", "accurate"):
        settings.model = str(folder / Path(settings.model).expanduser())
    for number, camera in enumerate(settings.camera):
        source = camera.source.get_secret_value()
        if camera.name in names:
            raise SettingsError(
                f"{path}: {_key(('camera', number, 'name'))}: another camera has this name"
            )
        names.add(camera.name)
        if not (urls.scheme_of(source) or source.isdecimal() or source.startswith("/dev/")):
            file_path = folder / os.path.expanduser(source)  # noqa: PTH111  # which never raises
            if not os.path.isfile(file_path):  # noqa: PTH113
                raise SettingsError(
                    f"{path}: {_key(('camera', number, 'source'))}: no such file or address"
                )
            camera.source = SecretStr(str(file_path))
    return settings


def _expanded(value: Any, place: tuple[str | int, ...]) -> Any:
    """With each ${NAME} taken from the environment, and keys in lower case."""
    if isinstance(value, dict):
        named = {
            key if place[-1:] == ("zones",) else key.lower(): each for key, each in value.items()
        }
        if len(named) < len(value):
            raise ValueError(f"{_key(place)}: a key is given twice")
        return {key: _expanded(each, (*place, key)) for key, each in named.items()}
    if isinstance(value, list):
        return [_expanded(each, (*place, index)) for index, each in enumerate(value)]

    def variable(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if found[2] not in os.environ:
            raise ValueError(f"{_key(place)}: the environment has no {found[2]}")
        before, after = value[: found.start()], value[found.end() :]
        encoded = urls.scheme_of(value) and ("@" in after or "?" in before)
        return quote(os.environ[found[2]], safe="") if encoded else os.environ[found[2]]

    if (
        isinstance(value, str)
        and urls.scheme_of(value)
        and _VARIABLE.search(value.rpartition("@")[0])
    ):
        # The typed part of a login must be as encoded as the rest, or all would pass for typed.
        scheme, _, rest = value.partition("://")
        login, _, address = rest.rpartition("@")
        value = f"{scheme}://{quote(login, safe=':${}%')}@{address}"
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value


def _key(place: tuple[str | int, ...]) -> str:
    """Such as camera[2].source, counted from 1."""
    return "".join(
        f"[{each + 1}]" if isinstance(each, int) else f".{each}" for each in place
    ).lstrip(".")


def _explained(error: Any) -> str:
    place, message = error["loc"], error["msg"].removeprefix("Value error, ")
    if place == ("camera",) and error["type"] in ("missing", "list_type"):
        message = "give each camera a table that starts with [[camera]]"
    elif error["type"] == "extra_forbidden":
        table: Any = Settings
        for key in filter(lambda each: isinstance(each, str), place[:-1]):
            kind = table.model_fields[key].annotation
            table = (*get_args(kind), kind)[0]
        close = difflib.get_close_matches(place[-1], table.model_fields, 1)
        message = "there is no such key" + "".join(f" (is it {each}?)" for each in close)
    return f"{_key(place)}: {message}"
