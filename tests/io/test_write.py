import zlib
from concurrent.futures import ThreadPoolExecutor

import nibabel as nib
import numpy as np
import pytest

from grisea import InputError
from grisea.io.write import write_image


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image])
@pytest.mark.parametrize("shape", [(3, 4), (37, 5, 4), (2, 3, 20, 3), (2, 3, 4, 2, 3)])
def test_nibabel_reads_what_was_written(tmp_path, affine, name, kind, shape):
    view = np.random.default_rng(0).random(shape, np.float32).T[::-1]
    write_image(kind(view, affine), tmp_path / name)
    image = nib.load(tmp_path / name)
    assert image.get_data_dtype() == np.float32
    np.testing.assert_array_equal(image.dataobj, view)
    np.testing.assert_array_equal(image.affine, affine)


def test_equal_images_give_equal_bytes_on_any_thread(tmp_path, voxels, affine):
    image = nib.Nifti1Image(np.tile(voxels, (9, 9, 9)), affine)
    paths = [tmp_path / f"{number}.nii.gz" for number in range(6)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write_image, [image] * 6, paths))
    (content,) = {path.read_bytes() for path in paths}
    assert content[4:8] == bytes(4)  # gzip's time stamp


@pytest.mark.parametrize(
    ("name", "cause"), [("a.txt", "End its name"), ("a.png", "one gray slice")]
)
def test_refusals(tmp_path, voxels, affine, name, cause):
    with pytest.raises(InputError, match=cause):
        write_image(nib.Nifti1Image(voxels, affine), tmp_path / name)
    assert not (tmp_path / name).exists()


def test_the_compressor_opens_with_a_block_too_short_for_its_address_to_count(
    tmp_path, voxels, affine
):
    write_image(nib.Nifti1Image(voxels, affine), tmp_path / "a.nii.gz")
    first_block, _, _ = (tmp_path / "a.nii.gz").read_bytes().partition(b"\0\0\xff\xff")
    assert len(zlib.decompressobj(wbits=31).decompress(first_block)) == 4
