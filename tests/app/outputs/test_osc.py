import re
import socket
import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthact.app.outputs.osc import receivers
from depthact.app.outputs.osc import sender as osc
from depthact.app.outputs.osc.addresses import make_address_names, parse_address
from depthact.app.outputs.osc.sender import OscSender
from depthact.core.analysis import Analysis, PersonAnalysis
from depthact.core.errors import DepthactError
from depthact.core.events import Event
from tests.app.osc_receiver import OscReceiver

LABELS = ("Grüß Gott!", "挥手")


def make_analysis(*events):
    return Analysis(0, True, 0.5, np.float32([0.25, 0.75]), "挥手", events, None)


@pytest.fixture
def fast_heartbeat(monkeypatch):
    monkeypatch.setattr(osc, "HEARTBEAT_SECONDS", 0.03)


def test_test_message_matches_the_osc_specification(receiver):
    with OscSender(receiver.address) as sender:
        sender.send_test()
        packets = iter(lambda: receiver.socket.recv(999), None)
        packet = next(packet for packet in packets if b"test" in packet)
    assert packet == b"/depthact/test\0\0,sf\0hello from depthact\0" + struct.pack(">f", 1)


def test_sends_an_event_and_the_state(receiver):
    with OscSender(receiver.address) as sender:
        sender.send(LABELS, make_analysis(Event("挥手", 0.75, 1.0, 2.5, 3.0)))
        received = receiver.receive_until("confidence/action_1", lambda values: values[0])
    received.pop("heartbeat", None)
    slot_states = [received.pop(f"person/{slot}/present", [0]) for slot in range(1, 7)]
    assert slot_states == [[0]] * 6
    assert received == {
        "start": ["挥手"],
        "end": ["挥手"],
        "people": [0],
        "advice": [""],
        "labels": list(LABELS),
        "event": ["挥手", 1, 0.75, 1.0, 2.5],
        "action/action_1": [0.75],
        "present": [1],
        "energy": [0.5],
        "ongoing": ["挥手"],
        "confidences": [0.25, 0.75],
        "confidence/gruss_gott": [0.25],
        "confidence/action_1": [0.75],
    }
    assert receiver.receive_until("confidences")["present"] == [0]


def test_heartbeat_continues_and_presence_expires_without_frames(
    receiver, fast_heartbeat, monkeypatch
):
    monkeypatch.setattr(osc, "ANALYSIS_TIMEOUT_SECONDS", 1000)
    with OscSender(receiver.address) as sender:
        assert receiver.receive_until("heartbeat", lambda values: values[0] == 1)["heartbeat"] == [
            1,
            0,
        ]
        sender.send(LABELS, make_analysis())
        assert receiver.receive_until("heartbeat", lambda values: values[1])["present"] == [1]
        monkeypatch.setattr(osc, "ANALYSIS_TIMEOUT_SECONDS", 0)
        received = receiver.receive_until("heartbeat", lambda values: not values[1])
        assert (received["present"], received["confidences"]) == ([0], [0, 0])


def test_burst_loses_no_event(receiver):
    with OscSender(receiver.address) as sender:
        for index in range(2000):
            events = [Event("挥手", 1.0, index / 100, 0.0, 0.0)] * (index % 100 == 0)
            sender.send(LABELS, make_analysis(*events))
    assert [receiver.receive_until("event")["event"][3] for _ in range(20)] == list(range(20))


def test_late_receiver_gets_the_labels(receiver, fast_heartbeat):
    socket_address = receiver.socket.getsockname()
    receiver.socket.close()
    with OscSender(receiver.address) as sender:
        sender.send_test()
        sender.send(LABELS, make_analysis())
        with socket.socket(type=socket.SOCK_DGRAM) as receiver.socket:
            receiver.socket.bind(socket_address)
            receiver.socket.settimeout(60)
            assert receiver.receive_until("labels")["labels"] == list(LABELS)


@given(st.lists(st.sampled_from(["a b", "A-B", "a_b_2", "action_1", "é"]) | st.text(), unique=True))
def test_address_names_are_ascii_and_unique(labels):
    names = make_address_names(tuple(labels))
    assert len(set(names)) == len(labels)
    assert all(re.fullmatch("[a-z0-9_]+", name) for name in names)


def test_parse_address():
    assert parse_address(" localhost : 9000 ") == ("localhost", 9000)
    assert parse_address("[::1]:9000") == ("::1", 9000)
    for invalid_address in (
        "",
        "9000",
        "localhost",
        ":9000",
        "localhost:0",
        "localhost:65536",
        "localhost:²",
    ):
        with pytest.raises(DepthactError, match="HOST:PORT"):
            parse_address(invalid_address)


def test_unknown_host_is_named_in_the_error(monkeypatch):
    def fail_lookup(*_, **__):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", fail_lookup)
    with pytest.raises(DepthactError, match="'stage' cannot be found"):
        OscSender("stage:9000")


def test_addresses_without_a_slot_describe_only_the_primary_person(receiver):
    events = [
        Event("挥手", 0.5, start, 9.0, 9.0, person_id) for start, person_id in ((1, 4), (2, 7))
    ]
    people = tuple(
        PersonAnalysis(
            event.person_id, True, 0.0, np.zeros(2), None, (event,), event.person_id == 7
        )
        for event in events
    )
    with OscSender(receiver.address) as sender:
        sender.send(LABELS, replace(make_analysis(*events), person_analyses=people))
    assert receiver.receive_until("event")["event"] == ["挥手", 1, 0.5, 2, 9.0]


def test_every_receiver_gets_each_event(receiver):
    other = OscReceiver()
    with other.socket, OscSender([receiver.address, other.address]) as sender:
        sender.send(LABELS, make_analysis(Event("挥手", 0.75, 1.0, 2.5, 3.0)))
        for endpoint in (receiver, other):
            assert endpoint.receive_until("event")["event"] == ["挥手", 1, 0.75, 1.0, 2.5]


def test_sockets_permit_broadcast(receiver):
    group = receivers.ReceiverGroup([receiver.address])
    assert group.receivers[0].socket.getsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST)
    group.close()


def test_host_lookup_is_retried_until_the_network_is_up(receiver, fast_heartbeat, monkeypatch):
    loopback_result = socket.getaddrinfo(*receiver.socket.getsockname(), type=socket.SOCK_DGRAM)
    is_network_up = False

    def look_up_host(*_, **__):
        if not is_network_up:
            raise socket.gaierror
        return loopback_result

    monkeypatch.setattr(socket, "getaddrinfo", look_up_host)
    monkeypatch.setattr(receivers, "LOOKUP_INTERVAL_SECONDS", 0.01)
    with OscSender("stage:9000", retry_lookup=True) as sender:
        assert "'stage' cannot be found" in sender.error_message
        is_network_up = True
        receiver.receive_until("heartbeat")
    assert sender.error_message is None


def test_held_pose_ends_when_frames_stop(receiver, fast_heartbeat, monkeypatch):
    monkeypatch.setattr(osc, "ANALYSIS_TIMEOUT_SECONDS", 0.01)
    with OscSender(receiver.address) as sender:
        sender.send(LABELS, make_analysis(Event("挥手", 1.0, 0.0, 1.0, 1.0, event_type="pose")))
        received = receiver.receive_until("end")
    assert received["start"] == received["end"] == ["挥手"]
