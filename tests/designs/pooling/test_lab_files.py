"""Lists of samples and sheets of readings, as labs save them."""

import numpy as np
import pytest
from openpyxl import Workbook

import designs
from designs.pooling.readings_file import read_pool_readings
from designs.pooling.sample_list import read_sample_list

DESIGN = designs.from_matrix(np.eye(4, 6), row_labels=[f"pool {i}" for i in range(1, 5)])
NAN = np.nan


@pytest.fixture
def file(tmp_path):
    def write(text):
        path = tmp_path / "lab.csv"
        path.write_text(text, "utf-8")
        return path

    return write


def sheet(*cells):
    lines = (f"pool {i},pool plate 1,A{i},{cell}\n" for i, cell in enumerate(cells, 1))
    return "pool,plate,well,reading\n" + "".join(lines)


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("S 1\n007\nZoë\n", None),
        ("\ufeffPatient ID\r\nS 1\r\n007\r\nZoë\r\n", None),
        ("S 1,007,Zoë", None),
        ("# of Monday\n[Samples]\nsample\nS 1\n007\nZoë\n# end\n", None),
        (
            "," + ",".join(map(str, range(1, 13))) + "\nA,S 1,,007\nB,Zoë\n",
            [("", "A1"), ("", "A3"), ("", "B1")],
        ),
        ("No,Sample ID,Age\n1,S 1,30\n2,007,41\n3,Zoë,\n", None),
        ("id,where\nS 1,A1\n007,H12\nZoë,B2\n", [("", "A1"), ("", "H12"), ("", "B2")]),
        ("Position,Tube barcode\nA1,S 1\nA2,007\nB1,Zoë\n", [("", "A1"), ("", "A2"), ("", "B1")]),
        ("A1,S 1\nB1,007\nC1,Zoë\n", [("", "A1"), ("", "B1"), ("", "C1")]),
        ("S 1\t1\tA1\n007\t1\tB1\nZoë\t2\tA1\n", [("1", "A1"), ("1", "B1"), ("2", "A1")]),
        (
            "Run of Monday\nPlate;Well;Name\nx;A1;S 1\nx;A2;\nx;A3;007\ny;A1;Zoë\n",
            [("x", "A1"), ("x", "A3"), ("y", "A1")],
        ),
    ],
)
def test_sample_lists(file, text, places):
    found = read_sample_list(file(text))
    assert (found.names, found.positions) == (["S 1", "007", "Zoë"], places)


@pytest.mark.parametrize("word", ["Patient", "Sample", "Tube"])
def test_a_first_name_that_resembles_a_heading_is_kept(file, word):
    assert read_sample_list(file(f"{word} A\n{word} B\n")).names == [f"{word} A", f"{word} B"]


def test_a_sample_list_in_a_workbook(tmp_path):
    book = Workbook()
    for row in [("barcode", "tube label", "well"), (1001, "x", "A1"), (1002, "y", "A2")]:
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert read_sample_list(tmp_path / "list.xlsx").names == ["1001", "1002"]
    assert read_sample_list(tmp_path / "list.xlsx", "Tube Label").names == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb\na\n", "lines 1 and 3 have the same name, 'a'"),
        ("sample,well\na,A1\nb,a01\n", "same well"),
        ("sample,well\na,A1\nb,\n", "line 3 has no well"),
        ("sample,plate\na,1\nb,1\n", "no wells"),
        ("sample,age\na,1\n,2\n", "line 3 has no name"),
        ("sample,patient\na,x\nb,y\n", "names="),
        ("Smith, J\nJones, K\n", "add a header"),
        ("name\nSmith, J\nJones, K\n", "quotes around names"),
        ("sample\n", "no sample"),
        ("code,weight\nK-01,3.2\nK-02,2.9\n", 'give names="code" or names="weight"'),
    ],
)
def test_unclear_sample_lists_are_refused(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_sample_list(file(text))


@pytest.mark.parametrize(
    "text",
    [
        sheet(1, 0, 1, 0),
        sheet("+", "-", "+", "−"),
        sheet("POS", "neg", "Positive", "Not Detected"),
        sheet("TRUE", "FALSE", "true", "False"),
        "1\n0\n1\n0\n",
        "pos\nneg\npos\nneg\n",
        "+\n-\n+\n-\n",
        "pool,result\n4,no\n3,yes\n2,no\n1,yes\n",
        "pool 1\npool 3\n",
        "positive pools\n3\n1\n",
        "1, 3",
        "3 1\n",
        "pool,Ct,Result\n1,25,1\n2,,0\n3,31,1\n4,,0\n",
        "pool,status\n1,Amp\n2,No Amp\n3,Amp\n4,No Amp\n",
    ],
)
def test_yes_no_readings(file, text):
    assert read_pool_readings(file(text), DESIGN, "yes-no")[0].tolist() == [[1], [0], [1], [0]]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (sheet(25.5, "Undetermined", "No Ct", 0), {}, [25.5, 0, 0, 0]),
        (sheet(25.5, "-1.00", ">40", "Target Not Detected"), {}, [25.5, 0, 0, 0]),
        ("pool,Ct,Result\n1,25,1\n2,No Ct,0\n3,No Ct,0\n4,31,1\n", {}, [25, 0, 0, 31]),
        ("pool,Omit,Cq\n1,no,25\n2,yes,\n3,yes,Undetermined\n4,no,0\n", {}, [25, NAN, NAN, 0]),
        ("pool,Ct,Call\n1,25,pos\n2,0,Invalid\n3,0,neg\n4,0,neg\n", {}, [25, NAN, 0, 0]),
        ("pool,Ct 1,Ct 2\n1,25,failed\n2,0,0\n3,0,0\n4,0,0\n", {}, [25, NAN, 0, 0, 0, 0, 0, 0]),
        ("pool,Ct,Amp Status\n1,25,Amp\n2,No Ct,Amp\n3,0,No Amp\n4,0,\n", {}, [25, NAN, 0, 0]),
        ("pool 1,25,1\npool 2,0,0\npool 3,0,0\npool 4,31,1\n", {}, [25, 0, 0, 31]),
        (sheet(*["Undetermined"] * 4), {}, [0, 0, 0, 0]),
        (sheet(25.5, "", "N/A", "-"), {"blank": "negative"}, [25.5, 0, 0, 0]),
        (sheet(25.5, "", "NaN", 0), {"blank": "failed"}, [25.5, NAN, NAN, 0]),
        (sheet(25.5, "failed", 0), {}, [25.5, NAN, 0, NAN]),
        (sheet(25.5, "", 30, 0), {"failed": ["2", "Pool 3"]}, [25.5, NAN, NAN, 0]),
        ("Pool;Ct\npool 1;25,5\npool 2;No Ct\npool 3;0\npool 4;31,25\n", {}, [25.5, 0, 0, 31.25]),
        (sheet(25, 0, 0, 0) + "pool 1,pool plate 1,B1,26\n", {}, [25, 26, 0, NAN, 0, NAN, 0, NAN]),
        ("pool,Ct 1,Ct 2\n1,25,26\n2,0,0\n3,0,37\n4,0,0\n", {}, [25, 26, 0, 0, 0, 37, 0, 0]),
        ("pool,Ct,RNaseP\n1,25,26\n2,0,27\n3,0,25\n4,0,28\n", {"values": ["Ct"]}, [25, 0, 0, 0]),
    ],
)
def test_ct_readings(file, text, options, expected):
    y, _ = read_pool_readings(file(text), DESIGN, "ct", **options)
    assert np.array_equal(y.ravel(), expected, equal_nan=True)


@pytest.mark.parametrize(
    ("text", "readings", "options", "message"),
    [
        (sheet(25.5, 0, "", ""), "ct", {}, "line 4.* is blank .*blank=.negative. or"),
        (sheet(25.5, 0, "N/A", 0), "ct", {}, "is 'N/A'"),
        (sheet(1, "", "", ""), "yes-no", {}, "3 of 4 readings are blank"),
        ("pool,result\npool 1,1\npool 2\npool 3\npool 4\n", "yes-no", {}, "blank|no column"),
        (sheet("", "", "", ""), "yes-no", {"blank": "negative"}, "holds no reading"),
        (sheet(25.5, "pos", 0, 0), "ct", {}, "must be a Ct value.*got 'pos'"),
        ("negative pools\npool 2\n", "yes-no", {}, "must name the positive pools"),
        ("failed wells\npool 2\n", "yes-no", {}, "must name the positive pools"),
        ("Pools not positive\npool 2\n", "yes-no", {}, "must name the positive pools"),
        ("positive wells\n2\n3\n", "yes-no", {}, "wells by number"),
        ("pool 9\npool 2\n", "yes-no", {}, "has 2 values"),
        (sheet(1, "Undetermined", 0, 0), "yes-no", {}, "must be 1 or 0"),
        (sheet(1, 0, 0, 0), "yes-no", {"failed": ["0"]}, "failed= must name a pool"),
        ("pool,Ct,RNaseP\n1,25,26\n2,0,27\n3,0,25\n4,0,28\n", "ct", {}, "as with values=.Ct."),
        ("pool,Standard,Status\n1,0,pos\n2,0,neg\n3,0,neg\n4,0,\n", "yes-no", {}, "=.Status."),
    ],
)
def test_unclear_readings_are_refused(file, text, readings, options, message):
    with pytest.raises(ValueError, match=message):
        read_pool_readings(file(text), DESIGN, readings, **options)


def test_a_list_of_positives_may_be_empty_or_name_wells(file, tmp_path):
    assert not read_pool_readings(file("positive pools\n"), DESIGN, "yes-no")[0].any()
    (tmp_path / "map.csv").write_text(sheet(*[""] * 4))
    y, _ = read_pool_readings(file("A3\nA01\n"), DESIGN, "yes-no", wells=tmp_path / "map.csv")
    assert y.tolist() == [[1], [0], [1], [0]]


def test_names_that_look_like_wells_are_no_positions(file):
    found = read_sample_list(file("code,weight\nK-01,3.2\nK-02,2.9\n"), "code")
    assert (found.names, found.positions) == (["K-01", "K-02"], None)
