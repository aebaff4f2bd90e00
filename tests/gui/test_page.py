"""The page in a browser, used as a person would, against the library's own results."""

import io
import shlex
import shutil
import zipfile

import gliomas
import necks
import nibabel as nib
import numpy as np
import pytest
from heads import voxels
from PIL import Image as Picture
from PIL import ImageColor

import grisea
from grisea.io.table import read_table
from grisea.report.tissue import COLORS
from grisea.report.views import TUMOR_COLORS


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def add(page, *paths):
    page.set_input_files("#files", paths)
    page.wait_for_selector("#panes canvas")


def drop(page, *paths):
    """As from a file manager."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})
    page.wait_for_selector("#panes canvas")


def finish(page):
    page.wait_for_selector("#sample:enabled", state="attached")
    assert page.locator("#message").is_hidden(), page.inner_text("#message")


def run(page):
    page.click("#run")
    finish(page)


def size(page, name, column=0):
    return float(page.locator(f"#size-{name} td").nth(column).inner_text())


def drawn(page, color, pane=0):
    """Where a pane has this colour, on the screen."""
    shot = page.locator("#panes canvas").nth(pane).screenshot()
    pixels = np.asarray(Picture.open(io.BytesIO(shot)).convert("RGB"), int)
    return np.abs(pixels - ImageColor.getrgb(color)).max(2) < 8


def opaque(page):
    press(page, "Fill")
    page.locator("#opacity").fill("1")


def overlap(shown, expected):
    """Dice, once both are cut down to their outlines and brought to one size."""
    pictures = [Picture.fromarray(mask) for mask in (shown, expected)]
    return necks.dice(*(np.asarray(one.crop(one.getbbox()).resize((300, 300))) for one in pictures))


def click(page, across, down):
    """At shares of the large pane's shorter side, from its middle."""
    box = page.locator("#panes canvas").first.bounding_box()
    side = min(box["width"], box["height"])
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(x + across * side, y + down * side)


def cursor(page):
    return tuple(map(int, page.inner_text("#readout span").split(" ", 1)[1].split(",")))


def saved(page):
    page.wait_for_selector("#where:not(:has-text('Saving'))")


def browse(page, *names):
    page.reload()
    for name in names:
        press(page, name)
        page.get_by_role("button", name=name, exact=True).wait_for(state="hidden")
    page.wait_for_selector("#measures table")


def test_tissue(page, inputs, tissue, tmp_path, monkeypatch, command):
    drop(page, inputs / "head_T1w.nii.gz", inputs / "head_T2w.nii.gz", inputs / "stroke.nii.gz")
    assert [page.input_value(f"#role-{n}") for n in range(3)] == ["t1", "t2", ""]
    page.click("#run")
    page.click("#cancel")
    finish(page)
    assert page.locator("#results").is_hidden()
    run(page)
    for name in ("GM", "WM", "CSF", "intracranial"):
        assert size(page, name) == pytest.approx(tissue.volumes[name], abs=0.051)

    opaque(page)
    white = voxels(tissue.labels)[::-1, ::-1, cursor(page)[2]].T == 2  # the left on the left
    shown = drawn(page, COLORS["WM"])
    assert overlap(shown, white) > 0.93 > overlap(shown, white[:, ::-1])
    press(page, "L | R")
    assert overlap(drawn(page, COLORS["WM"]), white[:, ::-1]) > 0.93
    page.click("#class-2")
    assert not drawn(page, COLORS["WM"]).any() and drawn(page, COLORS["GM"]).any()
    page.click("#class-2")

    coronal = drawn(page, COLORS["GM"], 1)
    click(page, 0.2, -0.2)
    assert not np.array_equal(coronal, drawn(page, COLORS["GM"], 1))
    page.wait_for_selector("#readout :has-text('Lesion')")
    said, at = page.inner_text("#readout"), cursor(page)
    assert f"{voxels(tissue.corrected['t1'])[at]:.4g}" in said
    share = float(said.split("GM ")[1].split("%")[0])
    assert share == pytest.approx(100 * voxels(tissue.fractions["GM"])[at], abs=0.8)
    page.wait_for_selector("#histogram :text('Decision regions')")

    page.select_option("#method", "kmeans")
    page.select_option("#role-2", "exclude")
    run(page)
    assert size(page, "excluded") == 27
    press(page, "Compare")
    page.wait_for_selector("text=Two results")
    assert size(page, "GM", 1) == pytest.approx(tissue.volumes["GM"], abs=0.051)
    assert drawn(page, "#F062F0", 2).any()
    table = page.inner_text("#measures")
    press(page, "Compare")

    # The copied command makes what was downloaded.
    with page.expect_download() as download:
        press(page, "Download")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "zip")
    press(page, "Copy")
    page.wait_for_selector("text=Copied")
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "again"))
    assert command(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:])[0] == 0
    (labels,) = tmp_path.glob("zip/*/dseg.nii.gz")
    assert labels.read_bytes() == (tmp_path / "again/grisea-tissue/dseg.nii.gz").read_bytes()
    gray = [voxels(image) == 1 for image in (nib.load(labels), tissue.labels)]
    assert f"Grey matter\t{necks.dice(*gray):.3f}" in table


def test_tumor_picture(page, inputs, output):
    path = inputs / "<b>slice.png"
    add(page, path)
    assert page.inner_text("#scans .name span") == path.name and page.is_disabled("#run")
    page.select_option("#role-0", "flair")
    press(page, "Tumour")
    run(page)
    expected = grisea.segment_tumor(flair=path)
    assert page.inner_text(".verdict") == expected.summary
    assert size(page, "whole") == expected.volumes["whole"] > 0
    opaque(page)
    shown, truth = drawn(page, TUMOR_COLORS[2]), gliomas.as_shown(gliomas.truth()) > 0
    assert overlap(shown, voxels(expected.mask)[:, ::-1, 0].T > 0) > 0.95
    # The picture's height fills the pane's, but for a margin.
    down, across = (np.argwhere(shown).mean(0) - np.divide(shown.shape, 2)) / shown.shape[0]
    place = np.divide(truth.shape, 2) + np.array([down, across]) * truth.shape[0] / 0.96
    assert place == pytest.approx(np.argwhere(truth).mean(0), abs=3)

    page.select_option("#method", "kmeans")
    page.select_option("#option-enhance", "equalize")
    page.click("#option-seed")
    click(page, across, down)
    finish(page)
    words = shlex.split(page.inner_text("code"))
    seed = [int(word) for word in words[words.index("--seed") + 1 :][:2]]
    assert seed == pytest.approx(place[::-1], abs=1.5)
    options = {"flair": path, "method": "kmeans", "enhance": "equalize"}
    assert size(page, "whole") == grisea.segment_tumor(**options, seed=seed).volumes["whole"] > 0
    press(page, "K-means clusters")
    page.wait_for_selector("#readout :text('Stage')")
    assert drawn(page, "#ea2e92").mean() > 0.03
    page.click("#cluster-2")
    finish(page)
    automatic = grisea.segment_tumor(**options, cluster=2).volumes["whole"]
    assert size(page, "whole") == automatic

    # A correction keeps the result, and lies beside its labels.
    press(page, "Brush")
    click(page, -0.35, -0.42)
    saved(page)
    (manual,) = output.glob("*_tumor_kmeans/desc-manual_dseg.png")
    before, after = (np.array(Picture.open(p)) > 0 for p in (manual.with_name("dseg.png"), manual))
    assert before.sum() == automatic and size(page, "whole") == after.sum() == automatic + 29
    assert after[:30, :30].sum() == 29  # the pixels within 3 of the click
    page.keyboard.press("Control+z")
    saved(page)
    assert size(page, "whole") == automatic and not manual.exists()
    press(page, "Redo")
    saved(page)
    assert manual.exists()
    press(page, "Revert")
    page.wait_for_selector("#where:has-text('It is in')")
    assert not manual.exists()


def test_cord(page, tmp_path):
    path = tmp_path / "neck.nii.gz"
    necks.neck(slices=4)[0].slicer[:, :, ::-1].to_filename(path)
    template = tmp_path / "learned"
    grisea.save(grisea.learn_cord([necks.neck(seed, slices=2)[0] for seed in (1, 2)]), template)
    drop(page, path, template)
    page.click("#option-center")
    click(page, 0.04, 0.02)
    finish(page)
    words = shlex.split(page.inner_text("code"))
    center = [int(word) for word in words[words.index("--center") + 1].split(",")]
    assert center == pytest.approx([60, 53, 1], abs=1)
    expected = grisea.segment_cord(path, center=center, template=template)
    assert words[words.index("--template") + 1] == "learned"
    for name in ("cord_mm2", "gm_mm2", "wm_mm2"):
        assert size(page, name) == pytest.approx(expected.means[0][name], abs=0.06)
    opaque(page)
    page.keyboard.press("Escape")
    number = cursor(page)[2]
    assert overlap(drawn(page, COLORS["GM"]), voxels(expected.labels)[:, ::-1, number].T == 1) > 0.9
    area = expected.areas[number]["cord_mm2"]
    assert f"Slice {number}: cord {area:.1f}" in page.inner_text("#slice-areas")

    press(page, "Brush")
    page.locator("#radius").fill("3")
    click(page, 0.4, 0.4)
    saved(page)
    painted = np.pi * 3**2  # in one of four slices
    assert size(page, "gm_mm2") == pytest.approx(expected.means[0]["gm_mm2"] + painted / 4, abs=0.2)
    assert float(page.inner_text("#slice-areas").split()[3][:-1]) == pytest.approx(
        area + painted, abs=0.5
    )


def test_a_bad_file_gives_the_commands_message_and_the_page_lives_on(
    page, inputs, tmp_path, monkeypatch, command
):
    monkeypatch.chdir(tmp_path)
    whole = (inputs / "head_T1w.nii.gz").read_bytes()
    for name, content in {
        "empty.nii": b"",
        "junk.dcm": b"junk",
        "cut.nii.gz": whole[:9000],
    }.items():
        (tmp_path / name).write_bytes(content)
        page.set_input_files("#files", name)
        said = page.wait_for_selector(f"#message:has-text('{name}') pre").inner_text()
        assert f"grisea: {said}\n" == command("tissue", "--t1", name, "-o", "out")[2]

    add(page, inputs / "head_T1w.nii.gz")
    press(page, "Mask")
    page.select_option("#method", "grow")
    page.click("#option-seeds")
    click(page, 0.12, 0.0)
    seed = cursor(page)
    run(page)
    mask = grisea.strip(inputs / "head_T1w.nii.gz", method="grow", seeds=[seed]).mask
    assert size(page, "mask") == pytest.approx(voxels(mask).sum() * 0.027, abs=0.051)
    assert f"--seeds {','.join(map(str, seed))}" in page.inner_text("code")


def test_an_earlier_result_finds_its_scan_by_content(page, root, tmp_path):
    path = gliomas.picture(tmp_path / "patient.png")
    result = grisea.segment_tumor(flair=path, method="kmeans")
    grisea.save(result, root / "earlier/a")
    grisea.save(grisea.segment_tumor(flair=path, method="kmeans", cluster=1), root / "earlier/b")
    gliomas.picture(root / "namesake" / path.name, centers=())
    browse(page, "earlier/", "Open all in this folder")
    assert size(page, "whole") == result.volumes["whole"]
    assert f"Drop {path.name} here" in page.inner_text("#measures")
    page.set_input_files("#files", path)
    page.wait_for_selector("#readout :text('FLAIR')")
    assert "no-scan" not in page.inner_text("#measures")
    page.keyboard.press("ArrowRight")
    page.wait_for_selector("#measures h2:has-text('cluster 1')")


def test_marks_and_corrections_reach_the_groups_table(page, inputs, root, tmp_path):
    raw, out = tmp_path / "raw", root / "cohort"
    for subject in ("sub-1", "sub-2"):
        (raw / subject / "anat").mkdir(parents=True)
    shutil.copy(inputs / "head_T1w.nii.gz", raw / "sub-1/anat/sub-1_T1w.nii.gz")
    (raw / "sub-2/anat/sub-2_T1w.nii.gz").write_text("junk")
    grisea.run_participants(raw, out, nprocs=1)
    automatic = grisea.read_cohort_scan(out, "sub-1").volumes["GM"]

    browse(page, "cohort")
    page.keyboard.press("b")
    press(page, "Erase")
    page.locator("#radius").fill("15")
    click(page, 0.2, 0)
    saved(page)
    shown = size(page, "GM")
    assert shown < automatic - 0.2
    page.fill("#note", "=fine")
    page.keyboard.press("Enter")
    page.keyboard.press("p")
    page.wait_for_selector("#message:has-text('sub-2 has no result')")
    page.keyboard.press("f")
    page.wait_for_selector("text=2 of 2 marked")
    page.keyboard.press("ArrowLeft")
    assert size(page, "GM") == shown and page.input_value("#note") == "=fine"

    grisea.run_group(raw, out)
    rows = read_table(out / "group_volumes.tsv")
    assert [row["mark"] for row in rows] == ["pass", "fail"]
    assert float(rows[0]["gm_ml"]) == pytest.approx(shown, abs=0.051)
