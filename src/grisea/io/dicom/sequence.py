"""Which sequence a DICOM series seems to be, from its description and its timing."""

import re
from typing import Any

SEQUENCES = ("t1", "t1c", "t2", "t2star", "pd", "flair")

LOCALIZER = r"locali[sz]er|scout|survey|\bloc\b|3.?pl|\baahead|calib|\bcal\b|\basset\b"
DERIVED_TYPES = {"DERIVED", "MPR", "REFORMATTED", "PROJECTION IMAGE", "PHASE", "IMAGINARY"}
OTHER = (
    r"dwi|dti|diff|bold|fmri|asl\b|perf|\btof|\bmr[av]\b|angio|map|\bb[01]\b|\bdir\b|stir|ciss"
    r"|fiesta|\binv[12]\b"
)
NAMED_BEFORE_TIMING = {
    "t1": r"t1(?!\d)|mp.?2?rage|spgr|bravo",  # first, as a "T1 FLAIR" is a T1
    "flair": r"flair|dark.?fluid|\bda.?fl\b",
    "t2star": r"t2.?(\*|star|ffe|gre|fl\dd)|ha?emo|medic|merge|\bswi|swan",
}
NAMED_AFTER_TIMING = {"t2": r"t2(?!\d)", "pd": r"\bpd|proton"}  # "pd+t2" names both echoes
ENHANCED = r"post|gad|\bgd|\+ ?c|\bc ?\+|\bce\b|\bkm\b|contrast|t1.?ce?\b"
NOT_ENHANCED = r"\bpre|\bnon?\b|without|\bw/?o\b|nativ|\bohne\b|\bsans\b"


def guess_sequence(fields: dict[str, Any], volumes: int) -> str:
    """One of SEQUENCES, or why it is none: "localizer", "derived" or "other"."""
    words = (fields.get("SeriesDescription") or fields.get("ProtocolName", "")).lower()
    words = words.replace("_", " ")
    types = set(fields.get("ImageType", ()))
    if "LOCALIZER" in types or re.search(LOCALIZER, words):
        return "localizer"
    if types & DERIVED_TYPES and "UNI" not in types:  # MP2RAGE's T1 is a derived image
        return "derived"
    echo_planar = "EP" in fields.get("ScanningSequence", "")
    if (
        fields.get("Modality", "MR") != "MR"
        or volumes > 1
        or echo_planar
        or re.search(OTHER, words)
    ):
        return "other"
    sequence = (
        _named(NAMED_BEFORE_TIMING, words) or _timed(fields) or _named(NAMED_AFTER_TIMING, words)
    )
    if sequence == "t1" and re.search(ENHANCED, words) and not re.search(NOT_ENHANCED, words):
        return "t1c"
    return sequence or "other"


def _named(patterns: dict[str, str], words: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.search(pattern, words)), None)


def _timed(fields: dict[str, Any]) -> str | None:
    """The textbook ranges of echo, repetition and inversion time, in ms."""
    echo, repetition, inversion = (
        1000 * fields.get(f"{name}Time", 0) for name in ("Echo", "Repetition", "Inversion")
    )
    if not echo or not repetition:
        return None
    if "GR" in fields.get("ScanningSequence", ""):
        return "t2star" if echo >= 12 else "t1"
    if inversion >= 1500:
        return "flair" if echo >= 60 else None
    if inversion:
        return "t1" if inversion >= 300 and echo < 40 else None
    if repetition < 1000:
        return "t1" if echo < 30 else None
    return "t2" if echo >= 60 else "pd" if echo < 45 else None
