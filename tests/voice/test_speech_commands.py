"""`run`, `chat`, `pull` and `pack` with speech. The microphone is real, on a PulseAudio server of the test's own."""

import json
import os
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import pytest

from dtdr.assistant.names import people_and_titles
from dtdr.assistant.samples import write_samples
from dtdr.assistant.storage.folders import Folders
from dtdr.budget.plan import Budget, candidates
from dtdr.budget.profiles import Profile
from dtdr.errors import DtdrError
from dtdr.llm import registry
from dtdr.shipping import pack
from dtdr.voice import devices
from dtdr.voice.audio import RATE, read_recording
from dtdr.voice.sounds import Names

REQUEST = "Remind me to buy stamps"


@pytest.fixture(autouse=True)
def no_sound_card(tmp_path, monkeypatch):
    """Keeps the tests away from the developer's own microphone and loudspeaker."""
    (tmp_path / "alsa.conf").touch()
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/pulse")
    monkeypatch.setenv("JACK_DEFAULT_SERVER", "dtdr-tests")


@pytest.fixture
def room(tmp_path):
    """A sound server whose microphone hears all that its loudspeaker plays."""
    modules = [
        "module-null-sink norewinds=1",
        f"module-native-protocol-unix auth-anonymous=1 socket={tmp_path}/pulse",
    ]
    command = [
        "pulseaudio",
        "-n",
        "--exit-idle-time=-1",
        "--use-pid-file=no",
        *(f"--load={each}" for each in modules),
    ]
    private = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    with subprocess.Popen(command, env=private, stderr=subprocess.DEVNULL) as server:
        while not (tmp_path / "pulse").exists():
            assert server.poll() is None
            time.sleep(0.05)
        yield
        server.terminate()


def reminders(home):
    return "".join(path.read_text() for path in home.glob("data/calendar/*.ics")).lower()


def test_a_recording_is_served_and_answered_in_speech(command, spoken, listener, small_model, home, tmp_path):
    flags = ["--yes", "--json", "--model", small_model, "--speak-to", tmp_path / "reply.wav"]
    status, printed, told = command("run", "--audio", spoken(REQUEST), *flags)
    assert status == 0 and f"Heard: {REQUEST}\n" in told and "summary:buy stamps" in reminders(home)
    speech = json.loads(printed)["speech"]
    assert speech["heard"] == REQUEST and min(speech["decode_ms"], speech["speak_ms"]) > 0
    # The voice's delivery is random, so one word may be lost.
    heard_back = listener.hear_recording(tmp_path / "reply.wav", Names()).heard.lower()
    assert "remind" in heard_back or "stamps" in heard_back


def test_a_conversation_at_the_microphone(room, spoken, small_model, home):
    """It hears neither its question nor its reply, and acts only on a yes."""
    script = [REQUEST, "No thanks", REQUEST, "Go ahead", "Stop listening"]
    to_say = [read_recording(spoken(line)) for line in script]
    flags = ["--voice", "--speak", "--json", "--model", small_model, "--recogniser", "moonshine-tiny"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    heard = []
    with subprocess.Popen([sys.executable, "-m", "dtdr", "chat", *flags], **pipes) as chat:
        try:
            for line in chat.stderr:
                if line.startswith("Listening"):
                    assert ("stamps" in reminders(home)) == (len(to_say) == 1)
                    devices.play([to_say.pop(0)], RATE)
                heard += [line.removeprefix("Heard: ").strip()] if line.startswith("Heard: ") else []
                assert not line.startswith("No speech"), heard
            outcomes = [json.loads(line) for line in chat.stdout]
            assert chat.wait() == 0
        finally:
            chat.kill()
    assert [line.replace(",", "") for line in heard] == script
    assert [outcome["stop"] for outcome in outcomes] == ["declined", "done"]
    assert all(outcome["speech"]["pause_ms"] >= 800 for outcome in outcomes)
    assert outcomes[-1]["peak_rss_mb"] <= outcomes[-1]["planned_mb"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chat", "--voice"], "No microphone can be opened"),
        (["run", "--speak", REQUEST], "No loudspeaker can be opened"),
        (["run", "--speak-to", "notes.md", REQUEST], "must end in .wav"),
        (["run", "--audio", "nowhere.wav"], "Can't read nowhere.wav"),
        (
            ["run", "--speak-to", "a.wav", "--speaker", "me", REQUEST],
            "The speakers are piper-ljspeech, piper-john",
        ),
        (["run", "--audio", "a.wav", REQUEST], "not both"),
        (["run"], "Give a request"),
    ],
)
def test_what_is_wrong_is_said_before_anything_changes(command, home, arguments, message):
    status, printed, told = command(*arguments, "--yes")
    assert status != 0 and message in told and not printed and not (home / "data").exists()


@pytest.mark.parametrize("arguments", [["chat", "--voice"], ["run", "--speak", "Hi"], ["pull", "voice"]])
def test_a_missing_extra_gives_the_install_command(command, monkeypatch, arguments):
    monkeypatch.setitem(sys.modules, "miniaudio", None)
    status, _, told = command(*arguments)
    assert status == 1 and "pip install '.[voice]'" in told


def test_a_missing_espeak_is_named(command, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, told = command("run", "--speak-to", tmp_path / "reply.wav", REQUEST)
    assert status == 1 and "needs the program espeak-ng" in told


def test_the_names_come_from_the_persons_files(tmp_path):
    write_samples(tmp_path / "data", date.today())
    people, titles = people_and_titles(Folders.under(tmp_path))
    assert "Zoë Müller" in people and {
        "Trip ideas",
        "Budget review",
        "quarterly report",
        "Renew passport",
    } <= set(titles)


def test_the_plan_leaves_room_for_speech(listener):
    assert Budget.now(Profile()).speech_mb >= registry.speech_model("recogniser").working_mb
    later = Budget.now(Profile()).for_a_later_run(registry.default_speech_models())
    assert (
        later.speech_mb
        > sum(
            registry.speech_model("recogniser", name).resident_mb
            for name in ("moonshine-base", "whisper-base")
        )
        + registry.speech_model("speaker").working_mb
    )
    choices = candidates(registry.find("smollm2-135m"))
    typed = Budget.now(Profile()).for_a_later_run()
    tight = Budget.now(Profile(), typed.smallest(choices).total_mb + 50)
    assert tight.for_a_later_run().fit(choices)
    with pytest.raises(DtdrError, match=r"speech \d+"):
        tight.for_a_later_run(registry.default_speech_models()).choose(choices)


def test_pull_and_pack_bring_the_speech_models(command, small_model, tmp_path, monkeypatch):
    status, printed, _ = command("pull", "voice")
    pulled = [path for folder in printed.splitlines() for path in Path(folder).iterdir()]
    assert status == 0 and {path.parent.name for path in pulled} == {
        "moonshine-base",
        "whisper-base",
        "piper-ljspeech",
    }

    # Zipping every package again is slow, and tests/shipping does it.
    packed = []
    monkeypatch.setattr(
        "dtdr.shipping.wheels._write_wheel", lambda package, _: packed.append(package.name.lower())
    )
    pack.build_pack(tmp_path / "kit", model="smollm2-135m", voice=True)
    manifest = json.loads((tmp_path / "kit" / "pack.json").read_text())
    assert {f"models/{path.parent.name}/{path.name}" for path in pulled} <= manifest["sha256"].keys()
    assert manifest["requirement"] == "dtdr[voice]" and "miniaudio" in packed and "torch" not in packed
