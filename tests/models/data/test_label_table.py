from dataclasses import replace

import pytest

from depthact.core.errors import DepthactError
from depthact.models.data.columns import ColumnMapping, ColumnMappingError
from depthact.models.data.label_records import LabelFileOptions, TierSelectionError
from depthact.models.data.label_table import read_label_table

EXPECTED_SPANS = [("wave", "", 2.0, 3.7), ("clap", "", 7.5, 9.2)]
BORIS_EVENTS = (
    "Observation id\tone\nTime offset (s)\t0\n\nTime\tMedia file path\tSubject\tBehavior\tStatus\n"
    "2.000\ts.mkv\t\twave\tSTART\n3.700\ts.mkv\t\twave\tSTOP\n"
    "7.500\ts.mkv\t\tclap\tSTART\n9.200\ts.mkv\t\tclap\tSTOP\n"
)
ELAN_COLUMNS = (
    "Begin Time - hh:mm:ss.ms\tBegin Time - msec\tEnd Time - ss.msec\tright hand\tnotes\tFile\n"
    "00:00:02.000\t2000\t3.7\twave\t\ts.eaf\n00:00:07.500\t7500\t9.2\tclap\t\ts.eaf\n"
)
ELAN_ROWS = (
    "right hand\t\t00:00:02.000\t2.0\t00:00:03.700\t3.7\t00:00:01.700\t1.7\twave\n"
    "right hand\t\t00:00:07.500\t7.5\t00:00:09.200\t9.2\t00:00:01.700\t1.7\tclap\n"
)
VIA_SEGMENTS = (
    "# Exported using VGG Image Annotator\n"
    "# CSV_HEADER = metadata_id,file_list,temporal_segment_start,temporal_segment_end,metadata\n"
    '"1_a","[""s.mkv""]",2,3.7,"{""right hand"":""wave""}"\n'
    '"1_b","[""s.mkv""]",7.5,9.2,"{""right hand"":""clap""}"\n'
)


@pytest.fixture
def read_spans(tmp_path):
    def read_spans(text, **options):
        (tmp_path / "s.txt").write_text(text, "utf-8")
        records = read_label_table(tmp_path / "s.txt", LabelFileOptions(**options))
        return [(record.label, record.subject, record.start, record.end) for record in records]

    return read_spans


@pytest.mark.parametrize(
    ("headings", "first_times", "second_times"),
    [
        ("t_start,t_end", "2.0,3.7", "7.5,9.2"),
        ("startTime,endTime", "00:00:02.000,00:00:03.700", "00:00:07.500,00:00:09.200"),
        ("starttime,stoptime", "2 s,3700 ms", "7.5,9.2"),
        ("begin_ms,end_ms", "2000,3700", "7500,9200"),
        ("begin_ms,end_ms", "2\u00a0000,3 700", "7'500,9 200.0"),
        ("onset,duration", "2.0,1.7", "7.5,1.7"),
        ("Start (s),Duration (ms)", "2.0,1700", "7.5,1700"),
        ("start_frame,end_frame,start,end", "60,111,2,3.7", "225,276,7.5,9.2"),
    ],
)
def test_common_time_headings_are_read(read_spans, headings, first_times, second_times):
    text = f"video,label,{headings}\ns.mkv,wave,{first_times}\ns.mkv,clap,{second_times}"
    assert read_spans(text) == EXPECTED_SPANS


@pytest.mark.parametrize(
    "text",
    [
        BORIS_EVENTS,
        "Media file\tTime offset (s)\tSubject\tBehavior\tStart (s)\tStop (s)\tComment start\n"
        "s.mkv\t0.000\tNo focal subject\twave\t2.000\t3.700\t\n"
        "s.mkv\t0.000\tNo focal subject\tclap\t7.500\t9.200\t\n",
        ELAN_COLUMNS,
        ELAN_ROWS,
        "actions\t2.0\t3.7\twave\nactions\t7.5\t9.2\tclap\nnotes\t2.0\t3.7\tfast\n",
        "2.000000\t3.700000\twave\t\n\\\t100.0\t900.0\n7.500000\t9.200000\tclap\n",
        VIA_SEGMENTS,
    ],
    ids=["boris events", "boris", "elan columns", "elan rows", "elan short", "audacity", "via"],
)
def test_annotation_tool_exports_are_read(read_spans, text):
    assert read_spans(text) == EXPECTED_SPANS


@pytest.mark.parametrize(
    "text",
    [
        ELAN_COLUMNS + "00:00:04.000\t4000\t5.0\t\tfast\ts.eaf\n",
        ELAN_ROWS + "notes\t\t00:00:04.000\t4.0\t00:00:05.000\t5.0\t00:00:01.000\t1.0\tfast\n",
        VIA_SEGMENTS + '"1_c","[""s.mkv""]",4,5,"{""notes"":""fast""}"\n',
    ],
    ids=["elan columns", "elan rows", "via"],
)
def test_export_with_several_tiers_needs_a_choice(read_spans, text):
    with pytest.raises(TierSelectionError) as error:
        read_spans(text)
    assert error.value.tiers == {"right hand": ["wave", "clap"], "notes": ["fast"]}
    assert read_spans(text, tiers=["right hand"]) == EXPECTED_SPANS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BORIS_EVENTS.replace("STOP", "POINT", 1), "line 6: this POINT event"),
        (BORIS_EVENTS.replace("2.000", ""), "line 5: the time is empty"),
        (BORIS_EVENTS.rpartition("9.200")[0], "line 7: this START event has no STOP"),
        ("Media file\tTime offset (s)\tBehavior\tStart\tStop\ns.mkv\t5\tx\t6\t7", "offset is 5"),
    ],
)
def test_boris_rows_that_are_not_spans_are_refused(read_spans, text, message):
    with pytest.raises(DepthactError, match=message):
        read_spans(text)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Anfang,Ende", "2,4"),
        ("von,bis", "2.0,3.7"),
        ("from,to", "00:00:02,00:00:04"),
        ("start_frame,end_frame", "60,111"),
        ("start,bis", "2,4"),
        ("start,length", "2,2"),
        ("time", "2"),
        ("interval", "2.0-3.7"),
    ],
)
def test_unrecognised_possible_time_columns_are_refused(read_spans, headings, cells):
    with pytest.raises(ColumnMappingError, match="may hold times") as error:
        read_spans(f"path,label,{headings}\ns.mkv,wave,{cells}")
    assert all(repr(heading) in str(error.value) for heading in headings.split(","))


def test_metadata_columns_are_ignored(read_spans):
    text = "path,label,trial,age,height_m,duration,date\ns.mkv,wave,1,25,1.7,3.2,2024-01-05"
    assert read_spans(text) == [("wave", "", None, None)]


@pytest.mark.parametrize("header", ["Datei;Geste;von;bis\n", "file;label;von;bis\n", ""])
def test_explicit_mapping_reads_every_row_of_an_unrecognised_table(read_spans, header):
    text = f"{header}s.mkv;wave;2000;3700\ns.mkv;clap;7500;9200"
    with pytest.raises(ColumnMappingError) as error:
        read_spans(text)
    assert len(error.value.headings) == 4
    assert error.value.sample_rows[0] == ["s.mkv", "wave", "2000", "3700"]
    mapping = ColumnMapping(path=0, label=1, start=2, end=3, time_unit="ms")
    assert read_spans(text, columns=mapping) == EXPECTED_SPANS
    with pytest.raises(ColumnMappingError):
        read_spans(text, columns=replace(mapping, end=4))
