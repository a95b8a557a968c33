from benchmarks.splits import is_capture_subject_in, is_depth_subject_in, load_training_data
from depthact.devices.files.datasets.catalogue import identify_dataset_clip


def test_subject_splits_are_fixed():
    assert [n for n in range(1, 11) if is_depth_subject_in("test", n)] == [2, 4, 6, 8, 10]
    assert [i for i in range(9) if is_capture_subject_in("test", i)] == [2, 5, 8]
    assert [i for i in range(9) if is_capture_subject_in("training", i)] == [0, 1, 3, 4, 6, 7]
    assert [i for i in range(9) if is_capture_subject_in("development", i)] == [1, 7]


def test_training_data_excludes_test_subjects_and_unknown_kinds(data):
    examples, spans = load_training_data()
    assert {int(example.subject) for example in examples} == {1, 3, 5, 7, 9}
    entries = (identify_dataset_clip(example.path) for example in examples)
    codes = {f"{entry.dataset[0]}{entry.action}" for entry in entries}
    assert "M12" in codes and not codes & {"M4", "U20", "M17", "U15", "U16", "U26"}
    subjects = {span.subject for span in spans}
    assert {"msrc12_01", "utd_mhad_3"} <= subjects
    assert not subjects & {"msrc12_03", "utd_mhad_2", "utd_mhad_4"}
    assert not [span for span in spans if "lunge" in span.source_label]
