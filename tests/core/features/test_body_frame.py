from itertools import islice

import numpy as np
import pytest

from depthact.core.features.body_frame import (
    Perturbation,
    dilate_views,
    fit_anchor,
    project_observation,
)
from depthact.core.tracking.frame_sampler import collect_observations
from depthact.devices.sim import Mount, Person, Simulator, Step


def observe_standing_person(**scene):
    source = Simulator(colour=False, script=[Step("idle", 5)], **scene)
    return collect_observations(islice(source.frames(), 8))[-1].observation


def measure_overlap_within_one_pixel(a, b):
    return (dilate_views(b)[a > 0] > 0).mean()


@pytest.mark.parametrize(
    ("person", "mount"),
    [
        (Person(stature_m=1.25, distance_m=2.3), Mount(0.7, -2)),
        (Person(stature_m=1.95, distance_m=3.6, x_m=0.6), Mount(2.0, 18)),
    ],
)
def test_projection_is_invariant_to_stature_and_viewpoint(person, mount):
    reference, other = (
        observe_standing_person(),
        observe_standing_person(person=person, mount=mount),
    )
    anchor = fit_anchor(other)
    assert anchor.size_mm == pytest.approx(person.stature_m * 1000, rel=0.1)
    views = project_observation(other, anchor.compute_matrix()).views
    assert (
        measure_overlap_within_one_pixel(
            views, project_observation(reference, fit_anchor(reference).compute_matrix()).views
        )
        > 0.9
    )


def test_a_mirrored_perturbation_flips_the_front_view():
    observation = observe_standing_person()
    anchor = fit_anchor(observation)
    front = project_observation(observation, anchor.compute_matrix()).views[0]
    mirrored = project_observation(
        observation, anchor.compute_matrix(Perturbation(mirrored=True))
    ).views[0]
    assert np.mean(mirrored[:, ::-1] != front) < 0.002 < np.mean(mirrored != front)
