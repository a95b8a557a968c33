from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthact.app.outputs.osc.messages import MessageEncoder
from tests.app.analysis_builders import LABELS, make_analysis, make_event


@pytest.mark.parametrize(
    ("ticks", "expected"),
    [
        ("- wave wave !wave -", "1:start 3:event 3:end"),
        ("- !wave !wave", "1:start 1:event 1:end 2:start 2:event 2:end"),
        ("wave - - !wave", "0:start 3:event 3:end"),
        ("wave wave!wave wave -", "0:start 1:event 1:end"),
        ("wave - - - - - - - - - -", "0:start 8:end"),
        ("wave !clap", "0:start 1:end 1:start 1:event 1:end"),
        ("t-pose!t-pose t-pose t-pose -", "0:start 0:event 3:end"),
        ("!t-pose t-pose -", "0:start 0:event 2:end"),
    ],
)
@pytest.mark.parametrize("prefix", ["", "person/1/"])
def test_start_and_end_enclose_each_event(ticks, expected, prefix):
    """Each 100 ms tick is the ongoing label or `-`, then `!` and the label of any event."""
    encoder, sequence = MessageEncoder(), []
    for index, tick in enumerate(ticks.split()):
        ongoing, _, label = tick.strip("-").partition("!")
        events = [make_event(label)] if label else []
        analysis = make_analysis(100 * index, {1: ongoing or None}, events)
        sequence += [
            f"{index}:{address.removeprefix(prefix)}"
            for address, _ in encoder.update(LABELS, analysis, None)
            if address in (f"{prefix}start", f"{prefix}event", f"{prefix}end")
        ]
    assert " ".join(sequence) == expected


OPTIONAL_LABEL = st.sampled_from((None, *LABELS))


@given(st.lists(st.dictionaries(st.integers(1, 9), st.tuples(*[OPTIONAL_LABEL] * 2), max_size=6)))
def test_starts_and_ends_alternate_in_any_stream(ticks):
    encoder, messages, event_count = MessageEncoder(), [], 0
    for index, tick in enumerate(ticks):
        events = [make_event(label, key) for key, (_, label) in tick.items() if label]
        ongoing_by_id = {key: ongoing for key, (ongoing, _) in tick.items()}
        messages += encoder.update(LABELS, make_analysis(67 * index, ongoing_by_id, events), None)
        event_count += len(events)
    active_labels = defaultdict(lambda: None)
    for address, (label, *_) in [*messages, *encoder.reset()]:
        channel, _, name = address.rpartition("/")
        if name in ("start", "event", "end"):
            assert active_labels[channel] == (None if name == "start" else label)
            active_labels[channel] = None if name == "end" else label
    assert not any(active_labels.values())
    assert sum(address.endswith("/event") for address, _ in messages) == event_count


def test_person_keeps_their_slot_until_they_leave():
    encoder = MessageEncoder()
    encoder.update(LABELS, make_analysis(0, {4: "wave", 7: None}), None)
    transitions = encoder.update(LABELS, make_analysis(67, {7: None, 9: None}, (), [3]), None)
    assert [message for message in transitions if "hands" not in message[0]] == [
        ("end", ("wave",)),
        ("person/1/end", ("wave",)),
        ("person/1/present", (0,)),
        ("person/1/present", (1,)),
    ]
    state = dict(encoder.encode_state(include_empty_slots=True))
    assert state["people"] == (2,)
    assert (state["person/1/position"], state["person/2/position"]) == (
        (0.9, 3.0, 1.75),
        (0.7, 3.0, 1.75),
    )
    assert [state[f"person/{slot}/present"][0] for slot in range(1, 7)] == [1, 1, 0, 0, 0, 0]
