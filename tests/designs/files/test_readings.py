"""Readings as labs and instruments export them: named, shuffled, repeated and incomplete."""

import re

import numpy as np
import pytest

import designs

Y = [7.5, 0.25, -0.5, 1502.0, 3.75, 0.0]
SHUFFLED = [3, 0, 5, 1, 4, 2]
PLAIN = designs.from_matrix(np.eye(6))
WELLS = PLAIN.annotated(row_labels=[f"C{i}" for i in range(1, 7)])
POOLS = PLAIN.annotated(row_labels=[f"pool {i}" for i in range(1, 7)])
BARCODES = PLAIN.annotated(row_labels=[f"70{i}" for i in range(1, 7)])


def lines(form, rows=SHUFFLED, shift=0):
    """`i` is the pool and `k` the line, both from 1, and `stale` is another order from 0."""
    return "".join(
        form.format(i=row + 1, k=k, stale=(row + 2) % 6, y=Y[row] + shift) + "\n"
        for k, row in enumerate(rows, 1)
    )


def across(form):
    return ",".join(lines(form).split()) + "\n"


@pytest.mark.parametrize(
    ("design", "content"),
    [
        (PLAIN, "well,pool,y\n" + lines("A{k},{i},{y}")),
        (PLAIN, ",pool,y\n" + lines("{stale},{i},{y}")),
        (PLAIN, "well,sample,y\n" + lines("A{k},Pool {i},{y}")),
        (PLAIN, lines("Pool {i} {y}")),
        (PLAIN, "pool,y\n" + lines("10{i},{y}")),
        (PLAIN, "Cycles,40\nVolume,20\n\npool,y\n" + lines("{i},{y}")),
        (PLAIN, "pool," + across("{i}") + "y," + across("{y}")),
        (PLAIN, "Run 3\n\n" + lines("{i} {y}")),
        (WELLS, "plate,well,y\n" + lines("1,C{i},{y}")),
        (WELLS, "well,y,Plate no.\n" + lines("C{i},{y},2")),
        (WELLS, lines("1,C{i},{y}")),
        (WELLS, "well,y\n" + lines("c0{i},{y}")),
        (WELLS, "pool,well,y\n" + lines("{k},C{i},{y}")),
        (WELLS, "Datum;Well;Wert\n" + lines("2/1/2024;C{i};{y}").replace(".", ",")),
        (WELLS, "well,y\n" + lines("C{i},{y}") + "Total,1513\n"),
        (WELLS, "NTC," + across("C{i}") + "0," + across("{y}")),
        (POOLS, "pool,y\n" + lines("{i},{y}")),
        (POOLS, lines("pool {i}: {y}")),
        (POOLS, "[Results]\nWell\tSample Name\tTarget\tCT\n" + lines("{k}\tPool_0{i}\tN1\t{y}")),
        (BARCODES, "y,code\n" + lines("{y},70{i}")),
        (BARCODES, "tube,y\n" + lines("70{i}.0,{y}")),
    ],
)
def test_each_reading_reaches_its_pool(design, content, file):
    assert designs.load_measurements(file(content), design).values.T.tolist() == [Y]


@pytest.mark.parametrize(("design", "name"), [(WELLS, "C{i}"), (PLAIN, "{i}")])
class TestIncomplete:
    def test_controls_are_left_out(self, design, name, file):
        content = "pool,y\nNTC,Undetermined\n" + lines(name + ",{y}") + "blank,0.5\n"
        found = designs.load_measurements(file(content), design)
        assert found.values.T.tolist() == [Y]
        assert "left out 'NTC' (and 1 more)" in found.notes[0]

    @pytest.mark.parametrize("ending", [",", "", ",NaN", ",n/a", None])
    def test_a_blank_or_absent_reading_is_missing(self, design, name, ending, file):
        failed = "" if ending is None else lines(name + ending, SHUFFLED[:1])
        content = "pool,y\n" + failed + lines(name + ",{y}", SHUFFLED[1:])
        found = designs.load_measurements(file(content), design)
        np.testing.assert_array_equal(found.values[:, 0], [*Y[:3], np.nan, *Y[4:]])
        assert "1 of 6 readings is missing" in found.notes[-1]

    @pytest.mark.parametrize(("extra", "cause"), [("NTC", "unknown row 'NTC'"), (None, "2 times")])
    def test_an_absent_pool_may_have_been_misnamed(self, design, name, extra, cause, file):
        content = "pool,y\n" + lines(name + ",{y}", SHUFFLED[1:]) + lines(f"{extra or name},1", [0])
        with pytest.raises(ValueError, match=cause):
            designs.load_measurements(file(content), design)


def test_a_numbered_header_does_not_make_a_table_square(file):
    name = file("1,2,3,4,5,6\n" + (",".join(map(str, Y)) + "\n") * 5)
    assert designs.load_measurements(name, PLAIN).values.T.tolist() == [Y] * 5


def test_missing_readings_without_names(file):
    np.save("y.npy", [1, np.nan, 3, 4, 5, 6])
    for name in ("y.npy", file("1\n\n3\n4\n5\n6\n"), file('y\n1\n""\n3\n4\n5\n6\n', "y.csv")):
        values = designs.load_measurements(name, PLAIN).values[:, 0]
        np.testing.assert_array_equal(values, [1, np.nan, 3, 4, 5, 6])


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [("", "", ""), ("rep,", "1,", "2,"), ("well,", "A{k},", "B{k},")],
)
def test_replicates_give_their_mean_and_are_kept(heading, first, second, file):
    content = lines(first + "pool {i},{y}", shift=1) + lines(second + "pool {i},{y}", shift=-1)
    found = designs.load_measurements(file(f"{heading}pool,y\n{content}"), POOLS)
    assert found.values.T.tolist() == [Y]
    assert found.single_values[found.single_rows == 0, 0].tolist() == [8.5, 6.5]


@pytest.mark.parametrize(
    ("heading", "first", "second"), [("plate", 1, 2), ("target", "N1", "RP"), ("dose", 0.5, 1.5)]
)
def test_repeats_that_a_column_tells_apart_are_no_replicates(heading, first, second, file):
    content = lines(f"{first},C{{i}},{{y}}") + lines(f"{second},C{{i}},{{y}}", shift=1)
    with pytest.raises(ValueError, match=f"'{heading}' tells the repeats apart"):
        designs.load_measurements(file(f"{heading},well,y\n{content}"), WELLS)


@pytest.mark.parametrize(
    ("design", "content", "right"),
    [
        (PLAIN, "well,id,y\n" + lines("A{k},{i},{y}"), "id"),
        (PLAIN, "well,group,y\n" + lines("A{k},{i},{y}"), "group"),
        (WELLS, "source well,dest well,y\n" + lines("C{k},C{i},{y}"), "dest well"),
        (PLAIN, lines("{i}{i}7,{y}", range(6)), "1"),
    ],
)
def test_columns_that_disagree_need_to_be_told(design, content, right, file):
    with pytest.raises(ValueError, match=f'names="{right}"'):
        designs.load_measurements(file(content), design)
    assert designs.load_measurements(file(content), design, names=right).values.T.tolist() == [Y]


def test_the_columns_of_readings_can_be_chosen(file):
    name = file("well,melt,Signal\n" + lines("C{i},8{k}.5,{y}"))
    assert designs.load_measurements(name, WELLS).names == ("melt", "Signal")
    for values in ("signal", ["3"]):
        assert designs.load_measurements(name, WELLS, values=values).values.T.tolist() == [Y]
    with pytest.raises(ValueError, match=re.escape("('well', 'melt', 'Signal')")):
        designs.load_measurements(name, WELLS, values="Ct")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("count\n1,502\n98\n101\n1,499\n97\n99\n", "'1,502'.*decimals or thousands"),
        ("well,y\n" + lines("C{i},{y}").replace(".", ","), "commas stand inside numbers"),
        ("well,y\n" + lines("C{i},{y}").replace("7.5", "7.5?"), r"line 3, column 2 .* '7\.5\?'"),
        ("well am pm\nC1 7.5\n" + lines("C{i} {y} {y}", range(1, 6)), "line 2 ends at cell 2"),
        ("well,y\n" + lines("D{i},{y}"), "unknown row 'D4'"),
        ("well,y\n" + lines("C{i},"), "every one is blank"),
    ],
)
def test_faults_are_named(content, message, file):
    with pytest.raises(ValueError, match=message):
        designs.load_measurements(file(content), WELLS)


@pytest.mark.parametrize(
    ("design", "content", "message"),
    [
        (PLAIN, "No,y\n" + lines("{k},{y}", range(5)), "5 lines of values"),
        (PLAIN, "pool,y\n0,9\n" + lines("{i},{y}"), "both a pool 0 and a pool 6"),
        (PLAIN, "Well,y\n" + lines("1{k},{y}"), "give wells="),
        (PLAIN.annotated(row_labels=list("aabcde")), "pool,y\nb,1\na,2\n", "'a' 2 times"),
    ],
)
def test_names_that_may_put_readings_in_other_rows_are_refused(design, content, message, file):
    with pytest.raises(ValueError, match=message):
        designs.load_measurements(file(content), design)
