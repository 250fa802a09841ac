"""When a Vulkan driver is tried again."""

import pytest

from wsp_core.errors import WspError
from wsp_sim.rendering import vulkan


def test_a_driver_that_drew_is_trusted_until_something_changes(tmp_path, monkeypatch):
    answers = ["first", "other driver", "after a restart", WspError("broken"), "mended"]

    def probe(_environment, _deadline_s):
        if isinstance(answer := answers.pop(0), WspError):
            raise answer
        return answer

    prepare, boot = vulkan.prepare.__wrapped__, tmp_path / "boot_id"
    boot.write_text("one\n")
    monkeypatch.setattr(vulkan, "_probe", probe)
    monkeypatch.setattr(vulkan, "_BOOT_ID", boot)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("VK_DRIVER_FILES", "a.json")
    for shuffled in ("/a:/b", "/b:/a"):
        monkeypatch.setenv("LD_LIBRARY_PATH", shuffled)
        assert prepare() == "first"
    monkeypatch.setenv("VK_DRIVER_FILES", "b.json")
    assert prepare() == "other driver"
    boot.write_text("two\n")
    assert [prepare(), prepare()] == ["after a restart", "after a restart"]
    with pytest.raises(WspError, match="broken"):
        prepare(anew=True)
    assert prepare() == "mended"
