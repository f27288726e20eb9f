"""Hands back the memory of decoders and encoders that have ended."""

import ctypes
import gc
import platform


def release_memory() -> None:
    """Closed streams linger in reference cycles, and glibc keeps freed memory for each thread."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
