import pytest


@pytest.fixture
def private_ray(monkeypatch, tmp_path):
    """Settings under which a Ray cluster tells nobody about itself."""
    # Without this file Ray asks the clouds' metadata addresses where it is, even with usage statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # it then keeps to loopback
