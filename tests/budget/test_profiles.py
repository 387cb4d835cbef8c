import pytest

from dtdr.budget.profiles import Profile, load_profile
from dtdr.errors import DtdrError
from dtdr.paths import shipped


def test_shipped_profiles_load_and_say_where_their_figures_come_from():
    paths = [path for path in shipped("device_profiles").glob("*.toml") if path.stem != "auto"]
    assert len(paths) == 6
    for path in paths:
        assert load_profile(path.stem.upper()).memory_mb >= 1000
        assert "Measured:" in path.read_text()
    assert load_profile() == Profile()


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "kiosk.toml"
    path.write_bytes('\ufeff# Kiosk\r\n\r\nMemory-MB = 900\r\nlargest_model = "Qwen3-0.6B"\r\n'.encode())
    assert load_profile(path) == Profile("kiosk", memory_mb=900, largest_model="qwen3-0.6b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nmemory_mb = 2 GB", "not valid TOML.*line 2"),
        ('memory_mb = "900"', "memory_mb is '900'"),
        ("memory_mb = nan", "memory_mb is nan"),
        ("threads = true", "threads is True"),
        ("threads = 0", "whole number from 1"),
        ("memory = 900", "unknown setting 'memory'"),
        ("threads = 2\nTHREADS = 4", "twice"),
        ('largest_model = "gpt"', "not one of qwen3-4b"),
        ("", "holds no settings"),
        ("version = 2", "reads version 1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(DtdrError, match=f"bad.toml.*{message}"):
        load_profile(tmp_path / "bad.toml")


def test_an_unknown_name_lists_the_profiles():
    with pytest.raises(DtdrError, match="raspberry-pi-5"):
        load_profile("pi5")
