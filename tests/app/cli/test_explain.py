import PIL.Image


def test_json_agrees_with_classify_and_the_figure_is_light(run, labelled, tmp_path):
    arguments = labelled / "wave/s1/take.npy", "--model", "everyday-mmcrr", "--json"
    [expected] = run("classify", *arguments)
    [result] = run("explain", *arguments, "--out", tmp_path / "figure.png")
    assert result["label"] == expected["label"]
    assert result["confidences"][result["label"]] == expected["confidence"]
    distances = [example["distance"] for example in result["nearest_examples"]]
    assert len(distances) == 5
    assert distances == sorted(distances)
    with PIL.Image.open(tmp_path / "figure.png") as image:
        assert image.convert("RGB").getpixel((0, 0)) == (255, 255, 255)


def test_invalid_output_paths_are_refused(run, tmp_path):
    assert ".png, .svg or .pdf" in run("explain", tmp_path, "--out", "figure.txt", status=2)
    assert "part of the source" in run("explain", tmp_path, "--out", tmp_path / "1.png", status=2)
