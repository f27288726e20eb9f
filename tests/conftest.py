import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import barnface, need, write_video
from hypothesis import settings
from playwright.sync_api import sync_playwright

from barnface import Model
from barnface.errors import ModelError
from barnface.model.dino_weights import dino_weights
from barnface.video import drawn_horse

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# Torch's threads spin while they wait, which is very slow on a busy machine.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"


@pytest.fixture(autouse=True)
def ordinary_floats():
    """Training rounds the smallest floats to zero in its process, which Hypothesis refuses."""
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)


@pytest.fixture(scope="session")
def model():
    return Model.load(backend="cpu")


@pytest.fixture(scope="session")
def dino():
    try:
        dino_weights()
    except ModelError as error:
        need(False, str(error))


@pytest.fixture(scope="session", params=["fast", "accurate"])
def each_model(request):
    if request.param == "accurate":
        request.getfixturevalue("dino")
    return Model.load(request.param, "cpu")


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared/data"
    need(folder.is_dir(), f"the labelled data is not in {folder}")
    return folder


@pytest.fixture(scope="session")
def horse():
    return drawn_horse.picture(drawn_horse.pose(0))


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Two seconds of the drawn horse, at 25 frames a second."""
    path = tmp_path_factory.mktemp("clip") / "horse.mp4"
    return write_video(
        path, [frame.image for frame in drawn_horse.clip(2)], options={"movflags": "faststart"}
    )


@pytest.fixture(scope="session")
def long_video(tmp_path_factory):
    """A minute of the drawn horse, and beside it the tracks that `track` gives."""
    path = tmp_path_factory.mktemp("long") / "long.ts"
    write_video(path, [frame.image[::2, ::2] for frame in drawn_horse.clip(6)])
    path.write_bytes(path.read_bytes() * 10)
    assert (
        barnface("track", path, "-o", path.with_name("long.csv"), "--backend", "cpu").exit_code == 0
    )
    return path


@pytest.fixture
def page():
    """A phone's screen in headless Chromium. An error in the page fails the test."""
    need(shutil.which("chromium"), "chromium is not on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    quiet += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, errors = browser.new_page(viewport={"width": 360, "height": 740}), []
        page.on("pageerror", errors.append)
        yield page
        browser.close()
    assert not errors
