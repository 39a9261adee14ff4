"""Blender reports success for a .blend that a full disk has cut short."""

import bpy
import pytest

from free2cad_addon import Free2CADError
from free2cad_addon.blender.blendfile import save_blend


@pytest.mark.parametrize("share", [0.0, 0.01, 0.5, 0.95])
def test_a_full_disk_keeps_the_old_blend(plate, tmp_path, full_disk, share):
    save_blend(plate, old := tmp_path / "old.blend")
    data, blocks = old.read_bytes(), len(bpy.data.user_map())
    with full_disk(int(share * len(data))), pytest.raises(Free2CADError, match="Cannot write"):
        save_blend(plate, old)
    assert (old.read_bytes(), list(tmp_path.iterdir())) == (data, [old])
    assert len(bpy.data.user_map()) == blocks
