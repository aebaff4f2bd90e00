import pytest

from grisea import InputError
from grisea.io.dicom.sequence import guess_sequence
from grisea.io.study import read_study

T2 = {"EchoTime": 100, "RepetitionTime": 4000}
FLAIR = {"EchoTime": 120, "RepetitionTime": 9000, "InversionTime": 2500}


def names(study):
    return [(sequence, scan.name.removeprefix("study ")) for sequence, scan in study.items()]


@pytest.mark.parametrize(
    ("description", "kind", "echo", "repetition", "inversion", "expected"),
    [
        ("t1_mprage_sag_p2", "GR\\IR", 3, 2300, 900, "t1"),
        ("", "GR\\IR", 3, 2300, 900, "t1"),
        ("Ax T1 FLAIR", "SE\\IR", 24, 2000, 800, "t1"),
        ("", "SE\\IR", 24, 2000, 800, "t1"),
        ("Ax T1 +C", "SE", 10, 500, 0, "t1c"),
        ("t1_se_tra_KM", "SE", 10, 500, 0, "t1c"),
        ("T1 post gad", "SE", 10, 500, 0, "t1c"),
        ("T1 pre-contrast", "SE", 10, 500, 0, "t1"),
        ("t1_se_cor", "SE", 10, 500, 0, "t1"),
        ("pd+t2_tse_tra", "SE", 12, 3000, 0, "pd"),
        ("pd+t2_tse_tra", "SE", 95, 3000, 0, "t2"),
        ("T2W_TSE", "", 0, 0, 0, "t2"),
        ("t2_tirm_tra_dark-fluid", "SE\\IR", 90, 9000, 2500, "flair"),
        ("t2_spc_ir", "SE\\IR", 390, 5000, 1800, "flair"),
        ("3D_Brain_VIEW_FLAIR", "IR", 300, 4800, 0, "flair"),
        ("t2_fl2d_tra_hemo", "GR", 20, 800, 0, "t2star"),
        ("Ax GRE", "GR", 20, 600, 0, "t2star"),
        ("AAHead_Scout", "GR", 1, 3, 0, "localizer"),
        ("3-Plane Loc", "GR", 1, 5, 0, "localizer"),
        ("", "EP", 90, 6000, 0, "other"),
        ("gre_field_mapping", "GR", 5, 500, 0, "other"),
        ("TOF_3D_multi-slab", "GR", 3, 21, 0, "other"),
        ("t1_mp2rage_INV1", "GR\\IR", 3, 5000, 700, "other"),
        ("cor", "SE\\IR", 60, 4000, 200, "other"),
    ],
)
def test_guess(description, kind, echo, repetition, inversion, expected):
    fields = {
        "SeriesDescription": description,
        "ScanningSequence": kind,
        "EchoTime": echo / 1000,
        "RepetitionTime": repetition / 1000,
        "InversionTime": inversion / 1000,
    }
    assert guess_sequence(fields, volumes=1) == expected


def test_the_anatomical_series_are_picked(dicom_series):
    dicom_series("study/1", 1, SeriesDescription="localizer")
    dicom_series("study/2", 2, **FLAIR)
    dicom_series("study/3", 3)
    dicom_series("study/4", 4, ImageType=["DERIVED", "SECONDARY", "MPR"])
    dicom_series("study/5", 5, EchoNumbers=1, EchoTime=12, RepetitionTime=4000)
    dicom_series("study/5", 5, EchoNumbers=2, **T2)
    dicom_series("study/6", 6, EchoNumbers=1, ScanningSequence="GR", EchoTime=15)
    dicom_series("study/6", 6, EchoNumbers=2, ScanningSequence="GR", EchoTime=25)
    folder = dicom_series("study/7", 7, SeriesDescription="T1 post").parent
    assert names(read_study(folder)) == [
        ("t1", "(series 3)"),
        ("t1c", "(series 7)"),
        ("t2", "(series 5.2)"),
        ("t2star", "(series 6.2)"),
        ("pd", "(series 5.1)"),
        ("flair", "(series 2)"),
    ]


def test_an_unclear_choice_is_left_to_the_user(dicom_series):
    dicom_series(number=3)
    dicom_series(number=4)
    folder = dicom_series(number=5, **T2)
    with pytest.raises(InputError, match=r"(?s)more than one t1 series \(3, 4\).*\n5 +t2"):
        read_study(folder)
    assert names(read_study(folder, series="4, 5")) == [("t1", "(series 4)"), ("t2", "(series 5)")]
    assert list(read_study(folder, series="T1c=4,t1=3")) == ["t1", "t1c"]
    with pytest.raises(InputError, match="none of t1"):
        read_study(folder, series="t3=4")


@pytest.mark.parametrize("series", [None, "3,4"])
def test_two_people(dicom_series, series):
    dicom_series()
    with pytest.raises(InputError, match="more than one person"):
        read_study(dicom_series(number=4, PatientID="other", **T2), series=series)


def test_two_visits(dicom_series):
    dicom_series()
    with pytest.raises(InputError, match="more than one study"):
        read_study(dicom_series(number=4, StudyInstanceUID="1.2.9", **T2))


def test_nothing_to_pick(dicom_series, saved):
    with pytest.raises(InputError, match="no original T1"):
        read_study(dicom_series(SeriesDescription="Survey"))
    with pytest.raises(InputError, match=r"--t1 scan\.nii\.gz"):
        read_study(saved())


def test_a_real_study(data):
    assert list(read_study(data / "formats/dicom_siemens_sag_head_t1/dicom")) == ["t1"]
