"""`barnface doctor`."""

import platform

import click

from barnface import __version__
from barnface.cli import common
from barnface.errors import BarnfaceError

_PACKAGES = {
    "base": (
        "numpy",
        "opencv-python-headless",
        "av",
        "onnxruntime",
        "filterpy",
        "scipy",
        "pyarrow",
        "huggingface-hub",
        "safetensors",
    ),
    "optional": ("torch", "timm", "onnx", "onnxscript", "torch-tensorrt"),
}


@click.command()
@common.model_option
def doctor(model: str) -> None:
    """Say what is installed, and try each back end."""
    from importlib.metadata import PackageNotFoundError, version

    click.echo(f"barnface {__version__}, Python {platform.python_version()}, {platform.platform()}")
    for group, packages in _PACKAGES.items():
        click.echo(f"\nPackages, {group}:")
        for package in packages:
            try:
                click.echo(f"  {package:24}{version(package)}")
            except PackageNotFoundError:
                click.echo(f"  {package:24}not installed")

    from barnface.model.choose import BACKENDS
    from barnface.model.model import Model
    from barnface.video import drawn_horse

    click.echo(f"\nBack ends, with the model {model}:")
    working = []
    for name in BACKENDS:
        try:
            loaded = Model.load(model, name)
        except BarnfaceError as error:
            click.echo(f"  {name:10}no: {error}")
            continue
        faces = loaded.find(drawn_horse.picture(drawn_horse.pose(0)))
        click.echo(
            f"  {name:10}works ({loaded.backend.device}); faces in a drawing of one: {len(faces)}"
        )
        working.append(name)
    if not working:
        raise click.ClickException("no back end works")
    click.echo(f"\nauto takes {working[0]}.")
