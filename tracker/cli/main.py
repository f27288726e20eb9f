"""The `barnface` command."""

import logging
import os
from typing import Any

import click

from barnface import __version__
from barnface.cli.batch import batch
from barnface.cli.demo import demo
from barnface.cli.doctor import doctor
from barnface.cli.evaluate import evaluate
from barnface.cli.export import export
from barnface.cli.monitor import monitor
from barnface.cli.report import report
from barnface.cli.track import track
from barnface.errors import BarnfaceError


class _PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of its output has gone
        except (BarnfaceError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    "barnface",
    cls=_PlainErrors,
    commands=[track, batch, report, export, monitor, demo, evaluate, doctor],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="barnface")
def main() -> None:
    """Track the faces of horses, sheep and cattle in video. New here? Try `barnface demo`."""
    logging.basicConfig(format="%(message)s")
    # OpenCV would print its own complaint beside each of ours, and the filter's matrices are too
    # small for BLAS threads. Both libraries read these as they are imported.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
