from types import SimpleNamespace

from distcat import progress


def test_a_long_step_says_how_far_it_has_come(monkeypatch):
    said, clock = [], iter([0, 10, 70, 80, 140, 150])
    monkeypatch.setattr(progress, "time", SimpleNamespace(perf_counter=clock.__next__))
    monkeypatch.setattr(progress, "notice", lambda message, **_: said.append(message))
    with progress._log_when_done("Pairing", 4000, "sentences") as advance:
        for _ in range(4):
            advance(1000)
    assert said == [
        "Pairing: 2,000 of 4,000 sentences so far.",
        "Pairing: 4,000 of 4,000 sentences so far.",
        "Pairing: 4,000 sentences in 150.0 s (27/s)",
    ]


def test_one_slow_thing_has_no_plural_and_no_rate(monkeypatch):
    said = []
    monkeypatch.setattr(progress, "time", SimpleNamespace(perf_counter=iter([0, 7, 7]).__next__))
    monkeypatch.setattr(progress, "notice", lambda message, **_: said.append(message))
    with progress._log_when_done("Clustering", 1, "runs") as advance:
        advance(1)
    assert said == ["Clustering: 1 run in 7.0 s"]
