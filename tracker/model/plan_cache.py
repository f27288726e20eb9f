"""TensorRT plans on disk, under a digest of everything that they were built from."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from barnface.files import replace_bytes

log = logging.getLogger(__name__)

Engine = TypeVar("Engine")
_DIGEST_BYTES = hashlib.sha256().digest_size


def plan_path(name: str, ingredients: Iterable[bytes | str]) -> Path:
    key = hashlib.sha256()
    for each in ingredients:
        key.update(hashlib.sha256(each.encode() if isinstance(each, str) else each).digest())
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "barnface" / f"{name}-{key.hexdigest()[:24]}.plan"


def cached_engine(
    path: Path, build: Callable[[], bytes], load: Callable[[bytes], Engine]
) -> Engine:
    """Load the plan at `path`. One that is absent, damaged or refused is built and stored again."""
    stored = path.read_bytes() if path.is_file() else b""
    digest, plan = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    if digest == hashlib.sha256(plan).digest():
        try:
            return load(plan)
        except RuntimeError as error:
            log.warning("TensorRT refused %s: %s", path, error)

    log.warning(
        "Building the TensorRT engine %s, which happens once and may take minutes", path.name
    )
    plan = build()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_bytes(path, hashlib.sha256(plan).digest() + plan)
    except OSError as error:
        log.warning("cannot keep the engine in %s: %s", path.parent, error.strerror)
    return load(plan)
