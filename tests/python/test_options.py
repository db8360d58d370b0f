"""Each keyword that has a type is one that the extension's tables know."""

from contextlib import suppress

import numpy as np
import pytest

import voxrig

SIM = voxrig.Simulator(shape=(8, 8))
CALLS = {
    voxrig.MapOptions: voxrig.Map,
    voxrig.MeshOptions: lambda **options: voxrig.Map(surface=True).mesh(**options),
    voxrig.Rays: lambda **options: voxrig.Map().add_points([[1, 0, 0]], **options),
    voxrig.CleanUp: lambda **options: voxrig.clean(np.ones((4, 4), "uint16"), **options),
    voxrig.RigOptions: lambda **options: voxrig.Rig(voxrig.Map(), **options),
    voxrig.CameraOptions: lambda **options: voxrig.Rig(voxrig.Map()).join(SIM.camera, **options),
    voxrig.TrackOptions: voxrig.Tracker,
    voxrig.TrackedSensor: lambda **sensor: voxrig.Tracker().track_points([[1, 0, 0]], 0, **sensor),
    voxrig.RecordingOptions: lambda **options: voxrig.Recording("absent", **options),
    voxrig.PlayOptions: lambda **options: voxrig.Map().add_recording("absent", **options),
}


@pytest.mark.filterwarnings("ignore:tracking is lost")
@pytest.mark.parametrize("group", CALLS)
def test_the_types_and_the_tables_agree(group):
    for name in group.__annotations__:
        with suppress(voxrig.Error):  # an unknown keyword would be a TypeError
            CALLS[group](**{name: None})
    with pytest.raises(TypeError, match="nonsense"):
        CALLS[group](nonsense=None)
