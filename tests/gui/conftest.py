import shutil

import gliomas
import nibabel as nib
import numpy as np
import pytest

import grisea
from grisea.brain.phantom import simulate
from grisea.gui.server import serving

FLAGS = ["--disable-gpu", "--disable-quic"]


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """A small T1 and T2, stored from right to left, a mask, and a picture with a tumour."""
    folder, phantom = tmp_path_factory.mktemp("inputs"), simulate(3.0)
    for sequence in ("t1", "t2"):
        image = nib.Nifti1Image(phantom.scan(sequence).data, phantom.affine).slicer[::-1]
        image.to_filename(folder / f"head_{sequence.upper()}w.nii.gz")
    block = np.zeros(phantom.labels.shape, np.uint8)
    block[15:25, 30:40, 35:45] = 1
    nib.Nifti1Image(block, phantom.affine).to_filename(folder / "stroke.nii.gz")
    gliomas.picture(folder / "<b>slice.png")
    return folder


@pytest.fixture(scope="session")
def tissue(inputs):
    return grisea.segment_tissue(t1=inputs / "head_T1w.nii.gz", t2=inputs / "head_T2w.nii.gz")


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """The folder that the page may read. Tests add folders of their own to it."""
    folder = tmp_path_factory.mktemp("root")
    (folder / "empty").mkdir()
    return folder


@pytest.fixture(scope="session")
def output(tmp_path_factory):
    return tmp_path_factory.mktemp("kept")


@pytest.fixture(scope="session")
def server(root, output):
    with serving([root], output) as page:
        yield page


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser, server):
    """It must raise no error, and ask for nothing but the server's own addresses."""
    context = browser.new_context(
        viewport={"width": 1366, "height": 768}, permissions=["clipboard-read", "clipboard-write"]
    )
    page, errors, asked = context.new_page(), [], []
    page.set_default_timeout(300_000)  # a first run compiles the kernels
    page.on("pageerror", lambda error: errors.append(error) if error.name != "Error" else None)
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server.address)
    page.locator("#browser").get_by_text("Close").click()
    yield page
    for result in page.request.get(server.address + "state").json()["results"]:
        page.request.delete(f"{server.address}results/{result['id']}")
    context.close()
    assert not errors
    assert all(url.startswith((server.address, "data:")) for url in asked)
