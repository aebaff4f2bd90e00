import os
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from heads import dice

from grisea.brain.phantom import simulate
from grisea.filters.regions import fill_holes
from grisea.io.fsl import checked_base, write_images


@pytest.fixture(scope="module")
def phantom():
    return simulate(3.0)


@pytest.fixture
def here(phantom, tmp_path, monkeypatch):
    """The working folder, with a head and its brain in three sequences, stored left to right."""
    inside = fill_holes(phantom.labels.data > 0)
    for name, data in {
        "head": phantom.scan("t1").data,
        "head2": phantom.scan("t2").data,
        "t1": phantom.scan("t1", bias=0.4).data * inside,
        "t2": phantom.scan("t2").data * inside,
    }.items():
        nib.Nifti1Image(data, phantom.affine).slicer[::-1].to_filename(tmp_path / f"{name}.nii.gz")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FSLOUTPUTTYPE", raising=False)
    return tmp_path


@pytest.fixture
def fsl(monkeypatch):
    monkeypatch.setenv("NIPYPE_NO_ET", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return pytest.importorskip("nipype.interfaces.fsl")


def listed(folder):
    return {path.name for path in Path(folder).iterdir()}


def read(name):
    return np.asarray(nib.load(name).dataobj)[::-1]


def assert_csf_gm_wm(labels, phantom):
    for ours, truth in [(1, 3), (2, 1), (3, 2)]:
        assert dice(labels == ours, phantom.labels.data == truth) > 0.8


def test_fast_through_nipype_as_fmriprep_calls_it(here, fsl, phantom):
    options = {"segments": True, "no_bias": True, "probability_maps": True}
    fast = fsl.FAST(command="grisea fast", in_files="t1.nii.gz", output_biasfield=True, **options)
    out = fast.run().outputs
    labels, shares = read(out.tissue_class_map), np.array([*map(read, out.partial_volume_files)])
    inside = labels > 0
    assert_csf_gm_wm(labels, phantom)
    np.testing.assert_allclose(shares.sum(0), inside, atol=1e-5)
    np.testing.assert_array_equal(read(out.partial_volume_map), (1 + shares.argmax(0)) * inside)
    np.testing.assert_array_equal(read(out.tissue_class_files[2]), labels == 3)
    np.testing.assert_array_equal(read(out.probability_maps[1]), shares[1])
    np.testing.assert_allclose(read(out.bias_field), 1, atol=1e-6)
    mixed = read(out.mixeltype)
    for code, tissues in enumerate([[0], [1], [2], [0, 1], [0, 2], [1, 2]]):
        assert (shares[tissues].sum(0)[inside & (mixed == code)] > 0.66).all()
    assert {0, 1, 2, 3, 5} <= set(np.unique(mixed))


def test_fast_with_two_channels_and_bias(here, command, phantom):
    words = "fast -S 2 -n 3 -b -B --nopve -o out/x.nii t1 t2"
    status, output, _ = command(*words.split())
    assert status == 0
    assert "class-order" in output
    endings = ("seg", "bias_1", "bias_2", "restore_1", "restore_2")
    assert listed("out") == {f"x_{ending}.nii.gz" for ending in endings}
    assert_csf_gm_wm(labels := read("out/x_seg.nii.gz"), phantom)
    scan, restored = read("t1.nii.gz"), read("out/x_restore_1.nii.gz")
    np.testing.assert_allclose(restored * read("out/x_bias_1.nii.gz"), scan, rtol=2e-3)
    white = phantom.shares[2] > 0.99
    assert restored[white].std() < 0.6 * scan[white].std()
    assert labels.dtype == np.uint8


def test_fast_names_a_t2_s_classes_by_anatomy(here, command, phantom):
    assert command("fast", "-t", 2, "t2")[0] == 0
    assert_csf_gm_wm(read("t2_seg.nii.gz"), phantom)


def test_bet_through_nipype_keeps_its_notices_off_standard_error(here, fsl, phantom):
    nib.load("head.nii.gz").slicer[..., 20:].to_filename("cut.nii")
    bet = fsl.BET(command="grisea bet", in_file="cut.nii", mask=True, frac=0.4, robust=True)
    result = bet.run()
    assert "brain-cut" in result.runtime.stdout
    assert dice(read(result.outputs.mask_file) > 0, phantom.labels.data[..., 20:] > 0) > 0.95
    assert Path(result.outputs.out_file).exists()


def test_bet_s_flags(here, command, phantom):
    masks = {}
    for flags in ("-f 0.5", "-f 0.2", "-g -0.6"):
        assert command("bet", "head", "brain", "-m", *flags.split())[0] == 0
        masks[flags] = mask = read("brain_mask.nii.gz") > 0
        np.testing.assert_array_equal(read("brain.nii.gz"), read("head.nii.gz") * mask)
    usual, loose, tilted = masks.values()
    assert dice(usual, phantom.labels.data > 0) > 0.96
    assert (loose >= usual).all()
    assert 1.03 < loose.sum() / usual.sum() < 1.12  # 1.8 mm on a radius of 75
    assert tilted[..., 40:].sum() > usual[..., 40:].sum()
    assert tilted[..., :20].sum() < usual[..., :20].sum()


def test_bet_s_mask_alone_on_a_t2(here, command, phantom):
    assert command("bet", "head2", "brain", "-R", "-m", "-n")[:2] == (0, "")
    assert dice(read("brain_mask.nii.gz") > 0, phantom.labels.data > 0) > 0.96
    assert not Path("brain.nii.gz").exists()


@pytest.mark.parametrize(
    ("kind", "names", "opens_as"),
    [
        ("NIFTI", ["b.nii"], nib.Nifti1Image),
        ("NIFTI2_GZ", ["b.nii.gz"], nib.Nifti2Image),
        ("NIFTI_PAIR_GZ", ["b.hdr.gz", "b.img.gz"], nib.Nifti1Pair),
    ],
)
def test_output_types(here, monkeypatch, kind, names, opens_as):
    monkeypatch.setenv("FSLOUTPUTTYPE", kind)
    write_images(checked_base("out/b.nii.gz"), {"": nib.load("t1.nii.gz")})
    assert sorted(listed("out")) == names
    image = nib.load(f"out/{names[0]}")
    assert type(image) is opens_as
    np.testing.assert_array_equal(image.affine, nib.load("t1.nii.gz").affine)
    np.testing.assert_array_equal(read(f"out/{names[0]}"), read("t1.nii.gz"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fast -H 0.1 t1", "honour -H"),
        ("fast --lowpass=20 t1", "honour --lowpass"),
        ("fast -n 4 t1", "honour -n 4"),
        ("fast t1 t2", "-S is 1"),
        ("fast -t 4 t1", "-t 1 (T1)"),
        ("fast gone", "does not exist"),
        ("bet head b -A2 t2", "honour -A2"),
        ("bet head b -c 1 2 3", "honour -c"),
        ("bet head b -n", "nothing to write"),
        ("bet head b -f 2", "between 0 and 1"),
        ("bet t2 b", "t2.nii.gz or t2.nii"),
    ],
)
def test_refusals(here, command, words, cause):
    Path("t2.nii").touch()
    before = listed(".")
    status, _, error = command(*words.split())
    assert status == 2
    assert cause in error
    assert listed(".") == before
