import numpy as np

from grisea.brain.tumor.rules import Healthy, first_rules, second_rules, third_rules

# T1 and PD of CSF, GM and WM.
HEALTHY = Healthy(np.array([(-4, 1), (-0.5, 0.5), (1, -1)]), contrast=True)


def classes(rule, centers, *more):
    return [kind for kind, _ in rule(np.array(centers, float), *more, HEALTHY)]


def test_the_first_round_takes_air_scalp_and_only_healthy_white_matter():
    centers = [(-6, -6), (4, 0), (1, -1), (-0.5, 0.4), (5, -1)]
    found = classes(first_rules, centers, np.array([0, 0.1, 1, 1, 1]))
    assert found == ["air", "extracranial", "WM", "unknown", "unknown"]


def test_the_published_ordering_names_the_second_round():
    centers = np.array([(-4, 1), (0, -0.2), (-0.5, 0.3), (-1, 0.6), (-1, 3), (0, 4), (4, 5)])
    kinds, rules = zip(*second_rules(centers, HEALTHY), strict=True)
    assert kinds == ("CSF", *["GM"] * 3, *["pathology"] * 3)
    assert [rule.startswith("fallback") for rule in rules] == [0, 0, 0, 1, 0, 0, 0]


def test_a_healthy_brain_has_no_pathology_however_its_clusters_rank():
    centers = [(-4, 1), (-3, 1.2), (-2, 1), (-1, 0.9), (-0.5, 0.5), (0, 0), (0.4, -0.3)]
    assert "pathology" not in classes(second_rules, centers)


def test_necrosis_is_not_csf_nor_is_an_enhancing_mass_gray_matter():
    centers = [(-5, 5), (5, -0.5), (-4, 1), (0, 0), (-0.5, 0.5), (-1, 0.6), (-1.2, 0.7)]
    assert classes(second_rules, centers)[:3] == ["pathology", "pathology", "CSF"]


def test_the_published_ordering_names_the_third_round():
    found = classes(third_rules, [(8, 5), (6, 4.5), (1, 4.6), (-1, 2), (0, 3)])
    assert found == ["tumor"] * 2 + ["other pathology"] * 3


def test_tumor_takes_at_most_three_clusters_even_if_low_in_pd():
    found = classes(third_rules, [(9, 2), (8, 2.5), (7, 4), (6, 5), (-2, 6)])
    assert found == ["tumor"] * 3 + ["other pathology"] * 2


def test_the_highest_t1_is_no_tumor_if_it_does_not_enhance():
    assert "tumor" not in classes(third_rules, [(1, 5), (0.5, 4), (0, 3), (-1, 2), (-2, 6)])
