import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from grisea import InputError
from grisea.io import picture
from grisea.io.scan import read_scan
from grisea.io.write import write_image

PIXELS = np.array([[10, 20, 30], [40, 50, 60]], np.uint8)
SLICE = np.array([[40, 10], [50, 20], [60, 30]])[..., None]  # x runs right, and y runs up


@pytest.fixture
def scan(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "slice.png")
    return read_scan(tmp_path / "slice.png")


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P", "I;16"])
@pytest.mark.parametrize("name", ["a.PNG", "a.tiff"])
def test_every_kind_of_gray(tmp_path, mode, name):
    Image.fromarray(PIXELS).convert(mode).save(tmp_path / name)
    scan = read_scan(tmp_path / name)
    assert_array_equal(scan.image.data, SLICE)
    assert scan.is_picture and not (scan.oriented or scan.has_mm or scan.warnings)


def test_sixteen_bits_and_a_pixel_size(tmp_path):
    Image.fromarray(PIXELS * np.uint16(1000)).save(tmp_path / "a.png")
    scan = read_scan(tmp_path / "a.png", pixel_mm=0.5)
    assert_array_equal(scan.image.data, SLICE * 1000)
    assert scan.has_mm and list(scan.image.voxel_mm[:2]) == [0.5, 0.5]
    with pytest.raises(InputError, match="--pixel-mm"):
        read_scan(tmp_path / "a.png", pixel_mm=0)


@pytest.mark.parametrize("name", ["a.JPG", "a.tif"])
def test_exif_rotation(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown turned a quarter clockwise
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / name, exif=exif, quality=100)
    assert_allclose(read_scan(tmp_path / name).image.data, SLICE, atol=2)


def test_transparent_is_black_and_color_is_named(tmp_path):
    Image.fromarray(np.array([[[255, 0, 0, 255], [99, 99, 99, 0]]], np.uint8)).save(
        tmp_path / "a.png"
    )
    scan = read_scan(tmp_path / "a.png")
    assert scan.image.data.ravel().tolist() == [76, 0]
    assert [warning.name for warning in scan.warnings] == ["color-picture"]


def test_refusals(tmp_path, monkeypatch):
    page = Image.fromarray(PIXELS)
    page.save(tmp_path / "pages.tif", save_all=True, append_images=[page])
    with pytest.raises(InputError, match="several pages"):
        read_scan(tmp_path / "pages.tif")
    (tmp_path / "text.png").write_text("not a picture")
    with pytest.raises(InputError, match=r"text\.png is damaged"):
        read_scan(tmp_path / "text.png")
    page.save(tmp_path / "large.png")
    for module, limit in ((picture, "MAX_PIXELS"), (Image, "MAX_IMAGE_PIXELS")):
        monkeypatch.setattr(module, limit, 2)
        with pytest.raises(InputError, match="more than the limit"):
            read_scan(tmp_path / "large.png")


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (SLICE.astype(np.uint8) // 10, PIXELS // 10),
        (SLICE * 100, PIXELS * np.uint16(100)),
        (SLICE > 25, (PIXELS > 25) * 255),
        (SLICE / 100, np.rint(PIXELS / 100 * 65535)),
    ],
)
def test_results_lie_on_the_picture(scan, tmp_path, result, expected):
    write_image(scan.restore(result), tmp_path / "out.png")
    assert_array_equal(Image.open(tmp_path / "out.png"), expected)


def test_intensities_can_be_recovered(scan, tmp_path):
    write_image(scan.restore(scan.image.data * 1.234 - 20), tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as out:
        values = np.asarray(out) * float(out.text["slope"]) + float(out.text["intercept"])
    assert_allclose(values, PIXELS * 1.234 - 20, atol=1e-3)
