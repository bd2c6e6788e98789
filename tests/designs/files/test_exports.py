"""What instruments export, and the options by which users say what a file means."""

import numpy as np
import pytest
from click.testing import CliRunner
from openpyxl import Workbook

import designs
from designs.cli import main

Y = [7.5, 0.25, 31.0, 3.75]
POOLS = designs.from_matrix(np.eye(4, 5), row_labels=[f"pool {i}" for i in range(1, 5)])
WELLS = POOLS.annotated(row_labels=["A1", "A2", "A3", "A4"])
PLAIN = designs.from_matrix(np.eye(4, 5))


def lines(form, shift=0):
    """`i` is the pool, from 1, and `w` the next number."""
    return "".join(form.format(i=i, w=i + 1, y=y + shift) + "\n" for i, y in enumerate(Y, 1))


def read(name, design=WELLS, **options):
    return designs.load_measurements(name, design, **options).values[:, 0].tolist()


def grid(cells, columns=12, corner=""):
    top = ",".join([corner, *map(str, range(1, columns + 1))])
    rest = "".join(f"{row}{',' * columns}\n" for row in "BCDEFGHIJKLMNOP"[: 2 * columns // 3 - 1])
    return f"{top}\nA,{','.join(map(str, cells))}{',' * (columns - len(cells))}\n{rest}"


TWO_TARGETS = "Well,Target Name,Cq\n" + lines("A{i},IC,{y}", 1) + lines("A{i},N1,{y}")


def test_an_error_offers_the_option_as_it_would_be_typed(file):
    name = file(TWO_TARGETS)
    with pytest.raises(ValueError, match=r"""'IC', 'N1'.* where=\{"Target Name": "IC"\}"""):
        read(name)
    designs.save(WELLS, "x.csv")
    refused = CliRunner().invoke(main, ["recover", "x.csv", name])
    assert (refused.exit_code, "--where 'Target Name=IC'" in refused.stderr) == (2, True)
    refused = CliRunner().invoke(main, ["recover", "x.csv", name, "--where", "Target Name=N2"])
    assert "has no 'N2' in the column 'Target Name', but 'IC', 'N1'" in refused.stderr
    assert read(name, where={"target name": "n1"}) == Y


def test_a_column_that_selects_lines_holds_no_readings(file):
    name = file("well,cycle,Rn\n" + lines("A{i},39,{y}", 1) + lines("A{i},40,{y}"))
    assert designs.load_measurements(name, WELLS, where={"cycle": 40}).values.T.tolist() == [Y]


CURVES = "[Curves]\nWell,Cycle,Rn\n" + lines("A{i},1,{y}", 1) + lines("A{i},2,{y}", 2)
MELT = "[Melt]\nWell,Tm\n" + lines("A{i},{y}", 50)
RESULTS = "[Results]\nWell,CT\n" + lines("A{i},{y}")


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("parts", [(CURVES, MELT, RESULTS), (RESULTS, MELT, CURVES)])
def test_the_section_of_results_is_found(parts, gap, file):
    name = file(gap.join(["Operator,Bo\nCycles,40\n", *parts]))
    assert read(name) == Y
    assert read(f"{name}:Melt") == [y + 50 for y in Y]


def test_a_faulty_section_does_not_give_way_to_another(file):
    with pytest.raises(ValueError, match="unknown row 'B9'"):
        read(file(MELT + RESULTS.replace("A2", "B9")))
    with pytest.raises(ValueError, match=r"several tables: 'Results', 'Rerun'.* x\.txt:Results"):
        read(file(RESULTS + RESULTS.replace("Results", "Rerun").replace("A2", "B9")))


def test_a_workbook_is_known_by_its_content_and_its_sheets_are_sections(folder, file):
    book = Workbook()
    for part in (MELT, RESULTS):
        title, *rows = part.split()
        sheet = book.create_sheet(title[1:-1])
        for row in rows:
            sheet.append(row.split(","))
    book.save("y.xlsx")
    assert read(file((folder / "y.xlsx").read_bytes(), "y.xls")) == Y
    assert read(file(RESULTS, "y.xls")) == Y
    with pytest.raises(ValueError, match=r"Excel 97.*save it as \.xlsx"):
        read(file(b"\xd0\xcf\x11\xe0" + bytes(99), "y.xls"))


@pytest.mark.parametrize("columns", [12, 24])
@pytest.mark.parametrize("corner", ["", "<>"])
def test_a_grid_names_its_wells(columns, corner, file):
    name = file(f"Plate 1\n\n{grid(Y, columns, corner)}\nRead at noon\n")
    assert read(name) == Y
    assert read(name, POOLS, wells=file(grid(POOLS.row_labels[::-1]), "map.csv")) == Y[::-1]
    for design in (POOLS, np.ones((2 * columns**2 // 3, 1))):
        with pytest.raises(ValueError, match="give wells="):
            read(name, design)


@pytest.mark.parametrize("values", [None, "Ct"])
@pytest.mark.parametrize(
    ("heading", "usual", "marked", "expected"),
    [
        ("Omit", "FALSE", "TRUE", np.nan),
        ("Excluded", "", "bubble", np.nan),
        ("Include", "True", "False", np.nan),
        ("Amp Status", "Amp", "Inconclusive", np.nan),
        ("Status", "ok", "omitted", np.nan),
        ("Is excluded", "0", "1", np.nan),
        ("Omit well", "FALSCH", "WAHR", np.nan),
        ("Excluded", "Unchecked", "Checked", np.nan),
        ("Use", "x", "", np.nan),
        ("QC passed", "T", "F", np.nan),
        ("Flag", "0", "1", np.nan),
        ("Comment", "no error", "omitted (bubble)", np.nan),
        ("Call", "Negative", "Invalid", np.nan),
        ("Amp Status", "Amp", "No Amp", 0),
        ("NOAMP", "N", "Y", 0),
        ("Amplified", "1", "0", 0),
    ],
)
def test_flags_are_obeyed(heading, usual, marked, expected, values, file):
    content = lines(f"A{{i}},{usual},{{y}}").replace(f"A3,{usual}", f"A3,{marked}")
    found = designs.load_measurements(file(f"Well,{heading},Ct\n{content}"), WELLS, values=values)
    np.testing.assert_array_equal(found.values, [[7.5], [0.25], [expected], [3.75]])
    assert f"the column {heading!r} marks 1 " in found.notes[-2 if np.isnan(expected) else -1]


def test_flags_that_cannot_be_obeyed_are_refused(file):
    with pytest.raises(ValueError, match="not omitted; see the column 'Omit'"):
        read(file("Well,Omit,Ct\n" + lines("A{i},yes,{y}")))
    two = "Well,Ct,Amp Status,Ct,Amp Status\n" + lines("A{i},{y},Amp,0,No Amp")
    with pytest.raises(ValueError, match="'Amp Status' twice"):
        read(file(two), values="2")


def test_words_that_only_resemble_flags_omit_nothing(file):
    name = file("Well,y,std error,first pass,pass 2,kind\n" + lines("A{i},{y},1,0,0,exon skip"))
    assert read(name, values="y") == Y


def test_an_option_wins_over_a_flag(file):
    name = file("Well,Status,y\n" + lines("A{i},failed,{y}"))
    assert read(name, where={"Status": "failed"}) == Y


def test_a_column_called_total_is_left_out_only_if_it_is_the_sum(file):
    name = file("well,a,b,Total\n" + lines("A{i},1,2,{y}"))
    assert designs.load_measurements(name, WELLS).names == ("a", "b", "Total")
    name = file("well,a,b,Total\n" + lines("A{i},0,{y},{y}"))
    assert designs.load_measurements(name, WELLS).names == ("a", "b")
    assert read(name, values="Total") == Y


def test_a_target_called_total_is_no_line_of_totals(file):
    name = file("pool,target,y\n" + lines("{i},Free,{y}", 1) + lines("{i},Total,{y}"))
    assert read(name, POOLS, where={"target": "Total"}) == Y


@pytest.mark.parametrize("titles", [("450\n", "\n620\n"), ("", ""), ("FAM\n", "VIC\n")])
def test_one_of_two_grids_must_be_chosen(titles, file):
    name = file(titles[0] + grid(Y) + titles[1] + grid(Y[::-1]))
    with pytest.raises(ValueError, match="several tables"):
        read(name)
    assert read(f"{name}:{titles[0].strip() or 1}") == Y


def test_grids_side_by_side_are_not_read_as_one(file):
    halves = zip(grid(Y).split(), grid(Y[::-1]).split(), strict=True)
    with pytest.raises(ValueError, match="design's row"):
        read(file("".join(f"{left},,{right}\n" for left, right in halves)))


CONTROL_FIRST = "Well,Well Position,CT\n1,A1,99\n" + lines("{w},A0{w},{y}")
TRANSFERS = "sample,source_plate,source_well,pool,destination_plate,destination_well\n" + 2 * lines(
    "S{i},sample plate 2,A{i},pool {i},pool plate 1,A{w}"
)


@pytest.mark.parametrize("names", [None, "Well"])
@pytest.mark.parametrize("design", [POOLS, PLAIN])
@pytest.mark.parametrize(
    "places",
    [
        TRANSFERS,
        "pool,plate,well,reading\n" + lines("pool {i},pool plate 1,A{w},"),
        "Pos;Sample Name\n" + lines("a{w};Pool {i}") + "H12;NTC\n",
        lines("{i} A{w}"),
    ],
)
def test_wells_are_joined_to_pools_and_never_counted_as_pools(places, design, names, file):
    name = file(CONTROL_FIRST)
    with pytest.raises(ValueError, match="give wells="):
        read(name, design, names=names)
    assert read(name, design, names=names, wells=file(places, "map.csv")) == Y


def test_a_well_on_two_plates_needs_its_plate(file):
    places = file(
        "pool,plate,well\n1,pool plate 1,A1\n2,1,A2\n3,pool plate 2,A1\n4,2,A2\n",
        "map.csv",
    )
    export = "plate,well,y\nPlate 2,A1,31\nPlate 2,A2,3.75\nPlate 1,A1,7.5\nPlate 1,A2,0.25\n"
    assert read(file(export), POOLS, wells=places) == Y
    grids = f"Plate 2\n{grid(Y[2:])}\nPlate 1\n{grid(Y[:2])}"
    assert read(file(grids), POOLS, wells=places) == Y
    with pytest.raises(ValueError, match="several tables"):
        read(file(f"{grids}\nPlate 1\n{grid(Y[2:])}"), POOLS, wells=places)
    swapped = "Plate 1\nwell,y\nA1,1\nA2,2\nPlate 2\ny,well\n3,A1\n4,A2\n"
    with pytest.raises(ValueError, match="same columns"):
        read(file(swapped), POOLS, wells=places)
    for content in ("well,y\nA1,1\nA2,2\n", "plate,well,y\nQX7,A1,1\nQX7,A2,2\n"):
        with pytest.raises(ValueError, match="pools stand in A1 on 2 plates"):
            read(file(content), POOLS, wells=places)


@pytest.mark.parametrize(
    ("export", "places", "message"),
    [
        ("well,y\n" + lines("{w},{y}"), TRANSFERS, "such as plate 1, well A2"),
        ("plate,well,y\n" + lines("2,A{w},{y}"), TRANSFERS, "none of the pools' plates"),
        ("well,y\n" + lines("A{i},{y}"), TRANSFERS, "row 'pool 4'.*unknown row 'A1'"),
        (
            "well,sample,y\nA2,pool 2,1\nA3,pool 1,2\nA4,pool 3,3\nA5,pool 4,4\n",
            TRANSFERS,
            'differently; give names="well" or names="sample"',
        ),
        (
            "well,sample,y\nA2,NTC,1\nA3,pool 1,2\nA4,pool 2,3\nA5,pool 3,4\n",
            TRANSFERS,
            "name the pools differently",
        ),
        (CONTROL_FIRST, "pool,well\n" + lines("pool {i},A1"), "map.csv: line 3: .* of its own"),
        (CONTROL_FIRST, "pool,well\n" + lines("pool {w},A{w}"), "has no pool 'pool 5'"),
        (CONTROL_FIRST, "pool,volume\n" + lines("pool {i},5"), "a 'well' for each"),
    ],
)
def test_wells_that_do_not_join_are_refused(export, places, message, file):
    with pytest.raises(ValueError, match=message):
        read(file(export), POOLS, wells=file(places, "map.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pool,conc\n1,<LOD\n2,<LOD\n3,2.5\n4,<LOD\n", "line 2.*0 if it is below the limit"),
        ("<LOD\n<LOD\n2.5\n<LOD\n", "line 1.*below the limit"),
        ("pool,signal\n", "holds no readings"),
    ],
)
def test_a_file_without_numbers_says_why(content, message, file):
    with pytest.raises(ValueError, match=message):
        read(file(content), POOLS)


MATRIX = [[1, 0, 1], [1, 1, 0], [0, 1, 1]]
LONG = "item_id,sequence,plate_id,well_id\n" + "".join(
    f"s{j},{word},1,A{i + 1}\n" for i, j in np.argwhere(MATRIX) for word in ("AC", "GT")
)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LONG, {"layout": "pairs", "columns": ["item_id", "well_id"]}),
        (LONG, {"layout": "pairs", "columns": ["item_id", "plate_id", "well_id"]}),
        (LONG, {"columns": "1,4"}),
        (
            "k\tat\tpart\n" + "a\t[0, 1]\tx\na\t[0, 1]\ty\nb\t[1, 2]\tx\nc\t[0, 2]\tx\n",
            {"layout": "samples", "columns": ["k", "at"]},
        ),
        (
            'mix,µl,has\nx,5,"1,3"\ny,5,"1,2"\nz,6,"2,3"\n',
            {"layout": "pools", "columns": ["has", "mix"]},
        ),
        (
            'mix,µl,has\nx,5,"1,3"\ny,5,"1,2"\nz,6,"2,3"\n',
            {"layout": "pools", "columns": ["mix", "has"]},
        ),
        ("id,a,µl,b,c\nx,1,50,0,1\ny,1,50,1,0\nz,0,60,1,1\n", {"columns": ["id", "a", "b", "c"]}),
        ("P1,1,3,0\nP2,1,2,0\nP3,2,3,0\n", {"layout": "pools"}),
        ("[[0, 1], [1, 2], [2, 0]]", {"layout": "samples"}),
        ("[(1, 3), (1, 2), (2, 3)]\n", {"layout": "pools"}),
        ("[['s1', 's3'], ['s1', 's2'], ['s2', 's3']]", {"layout": "pools"}),
        ('[\n [\n  "s1",\n  "s3"\n ],\n ["s1", "s2"], ["s2", "s3"]\n]', {"layout": "pools"}),
        (str([list(np.flatnonzero(row)) for row in MATRIX]), {"layout": "pools"}),
        (str(np.array(MATRIX)), {}),
        ("a,b,c,\n0,1,0,1,\n1,1,1,0,\n2,0,1,1,\n", {}),
        ("sample,first,second,Total\na,1,2,2\nb,2,3,2\nc,1,3,2\n", {"layout": "samples"}),
        ("a,b,c\n1,,1\n1,1,\n,1,1\n", {}),
        ("pool,a,b,c\n,1,0,1\n,1,1,0\n,0,1,1\n", {}),
        ("name,id,a,b,c\nx,T1.1,1,0,1\ny,nan,1,1,0\nz,nan,0,1,1\n", {}),
    ],
)
def test_designs_as_users_describe_them(content, options, file):
    assert designs.load(file(content), **options).toarray().tolist() == MATRIX


def test_lists_in_a_json_file_need_a_layout(file):
    name = file("[[0, 1], [1, 2], [0, 2]]", "x.json")
    assert designs.load(name, layout="samples").toarray().tolist() == MATRIX


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LONG, {}, r'layout="pairs", columns=\["item_id", "well_id"\]'),
        (LONG, {"layout": "pairs"}, r'layout="pairs", columns=\["item_id", "well_id"\]'),
        (LONG, {"columns": ["item_id", "well"]}, "columns= must give .*'well_id'"),
        (
            LONG.replace("s2,GT,1", "s2,GT,2"),
            {"layout": "pairs", "columns": "1,4"},
            "several plates",
        ),
        (LONG.replace("s2,GT,1", "s2,GT,2"), {"columns": "1,4"}, "several plates"),
        ("[[1, 2], [], [2, 3]]", {"layout": "samples"}, "line 2: must give"),
        ("[[1, 2], [1, 3], [2, 3", {"layout": "samples"}, "cut short"),
        ("a,b,c\n1,,1\n1,1\n,1,1\n", {}, "line 3 ends at cell 2"),
    ],
)
def test_unclear_designs_are_refused(content, options, message, file):
    with pytest.raises(ValueError, match=message):
        designs.load(file(content), **options)


def test_a_quasi_cyclic_matrix(file):
    shifts = [[0, 2, -1], [1, -1, 3]]
    blocks = [[np.roll(np.eye(4), k, 1) * (k >= 0) for k in row] for row in shifts]
    content = "3 2 4\n\n0 2 -1\n1 -1 3\n"
    assert np.array_equal(designs.load(file(content, "x.qc")).toarray(), np.block(blocks))
    for faulty, message in (
        (content.replace("3\n", "4\n"), "line 4: a shift must be from -1 to 3"),
        (content[:-7], "declares 2 block rows, but has 1"),
        (content.replace("2 4", f"2 {10**12}"), "at most 2,147,483,647"),
    ):
        with pytest.raises(ValueError, match=message):
            designs.load(file(faulty, "x.qc"))


@pytest.mark.parametrize("header", [",well,y\n", "No,well,y\n", ""])
def test_an_index_does_not_stand_in_for_wells_that_name_no_pool(header, file):
    with pytest.raises(ValueError, match="give wells="):
        read(file(header + lines("{i},A{w},{y}")), POOLS)
