"""One design in the layouts that people use, and the advice where a file could mean several."""

import re

import numpy as np
import pytest
from openpyxl import Workbook

import designs

pytestmark = pytest.mark.usefixtures("flags")

# Ten samples, each in three of seven pools.
POOLS_OF = [
    (1, 2, 4), (2, 3, 5), (3, 4, 6), (4, 5, 7), (1, 5, 6),
    (2, 6, 7), (1, 3, 7), (1, 2, 3), (4, 5, 6), (2, 5, 7),
]  # fmt: skip
MATRIX = np.array([[pool in pools for pools in POOLS_OF] for pool in range(1, 8)], int)
SAMPLES_OF = [np.flatnonzero(row) + 1 for row in MATRIX]
NAMES = ",".join(f"S{j}" for j in range(1, 11))
DECIMALS = ",".join(f"2.{j}" for j in range(10, 20))
SUMS = ",".join(["3"] * 10)


def lists(form, between=",", member="{}", lines=POOLS_OF, first=1):
    listed = (between.join(member.format(k + first - 1) for k in line) for line in lines)
    return "".join(form.format(i=i, all=text) + "\n" for i, text in enumerate(listed, 1))


def pairs(form, first=1):
    columns, rows = np.nonzero(MATRIX.T)
    return "".join(
        form.format(s=j + first, p=i + first) + "\n" for i, j in zip(rows, columns, strict=True)
    )


def table(form, between=",", matrix=MATRIX):
    return "".join(
        form.format(i=i, all=between.join(map(str, row)), sum=sum(row)) + "\n"
        for i, row in enumerate(matrix.tolist(), 1)
    )


CLEAR = {
    "a space in the name": lists("Patient {i}: {all}", ", "),
    "spaces throughout": lists("Patient {i}: {all}", " "),
    "no colon": lists("Patient {i} {all}", ", "),
    "no colon and only spaces": lists("Patient {i} {all}", " "),
    "an arrow": lists("S{i} -> {all}", ", "),
    "quoted by a spreadsheet": lists('"Patient {i}: {all}"', '","'),
    "a remark": "sample\tsite\tpools\n" + lists("S{i}\tnorth\t{all}"),
    "a remark without a header": lists("S{i}\tnorth\t{all}"),
    "an age": "sample,age,pools\n" + lists('S{i},4{i},"{all}"'),
    "a remark after": "sample,pool1,pool2,pool3,note\n" + lists("S{i},{all},ok"),
    "pandas' lists": ",item,pools\n" + lists('{i},S{i},"[{all}]"', ", "),
    "semicolons in a cell": lists("S{i},{all}", ";"),
    "pools with names": "sample,pools\n" + lists("S{i},{all}", member="B{}"),
    "no names": "pool 1,pool 2,pool 3\n" + lists("{all}"),
    "a line a pool": "Pool\tSamples\n" + lists("P{i}\t{all}", lines=SAMPLES_OF),
    "samples with names": "pool,samples\n" + lists("{i},{all}", ",", "Sample {}", SAMPLES_OF),
    "pairs": "sample,pool\n" + pairs("S{s},{p}"),
    "pairs of numbers": "Pool ID,Sample ID\n" + pairs("{p},{s}"),
    "pairs from 0": "sample,pool\n" + pairs("{s},{p}", 0),
    "transfers": "sample,source well,pool,plate,volume\n" + pairs("S{s},A{s},pool {p},1,50"),
    "melted": "pool,sample,member\n"
    + "".join(f"P{i},S{j},{value}\n" for (i, j), value in np.ndenumerate(MATRIX)),
    "decimal names": f"pool,{DECIMALS}\n" + table("B{i},{all}"),
    "colons in labels": table("chr{i}:50{i},{all}"),
    "colons before rows": table("Pool {i}: {all}"),
    "a plate": f"plate,well,{NAMES}\n" + table("1,B{i},{all}"),
    "both margins": f"pool,{NAMES},Σ\n" + table("B{i},{all},{sum}") + f"Σ,{SUMS},30\n",
    "margins without a corner": f",{NAMES},n\n" + table("B{i},{all},{sum}") + f"n,{SUMS},\n",
    "margins without names": f"{SUMS},30\n" + table("{all},{sum}"),
    "a margin on the left": table("{sum},{all}"),
    "words of digits": table("B{i} {all}", ""),
    "samples as rows": f"sample,{','.join(f'pool {i}' for i in range(7))}\n"
    + table("S{i},{all}", matrix=MATRIX.T),
}


@pytest.mark.parametrize("kind", CLEAR)
def test_a_file_that_says_what_it_is(kind, file):
    assert designs.load(file(CLEAR[kind])).toarray().tolist() == MATRIX.tolist()


def test_names_become_labels(file):
    patients = tuple(f"Patient {j}" for j in range(1, 11))
    assert designs.load(file(CLEAR["a space in the name"])).column_labels == patients
    design = designs.load(file(CLEAR["transfers"]))
    assert design.row_labels == tuple(f"pool {i}" for i in range(1, 8))
    assert ",".join(design.column_labels) == NAMES
    assert "'volume' was skipped" in design.notes[-1]
    assert ",".join(designs.load(file(CLEAR["decimal names"])).column_labels) == DECIMALS


@pytest.mark.parametrize(
    ("content", "right"),
    [
        (lists("{all}"), "--layout samples"),
        (lists("[{all}]", ", "), "--layout samples"),
        (lists("{all}", " ", "{:.18e}"), "--layout samples"),
        (lists("S{i},{all}", first=0), "--layout samples"),
        (lists("S{i},{all}", member="B{}"), "--layout samples"),
        (lists("{all}", lines=SAMPLES_OF), "--layout pools"),
        (lists("Pool {i}: {all}", lines=SAMPLES_OF), "--layout pools"),
        (pairs("{s},{p}"), "--layout pairs"),
        (pairs("S{s} {p}"), "--layout pairs"),
        (pairs("{p} {s} 1"), "--layout pairs --transpose"),
        ("row,col,value\n" + pairs("{p},{s},1"), "--layout pairs --transpose"),
        (table("{all}", "", MATRIX.T), "--transpose"),
    ],
)
def test_the_advice_leads_to_the_right_matrix(content, right, file):
    name = file(content)
    with pytest.raises(ValueError, match=right) as refusal:
        designs.load(name)
    offer = r"(?:--layout (\w+))?(?: ?--(no-)?(transpose))?"
    loaded = {
        match[0].strip(): designs.load(name, match[3] and not match[2], match[1]).toarray()
        for match in re.finditer(offer, str(refusal.value))
        if match[0]
    }
    assert loaded[right].tolist() == MATRIX.tolist()


@pytest.mark.parametrize("content", [lists("{all}"), CLEAR["pairs"], CLEAR["a line a pool"]])
def test_transposing_never_makes_a_table_of_a_list(content, file):
    with pytest.raises(ValueError, match=r"--layout samples|leave out --transpose"):
        designs.load(file(content), transpose=True)


def test_a_master_pool_is_no_margin(file):
    matrix = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]]
    content = "pool,a,b,c,d\nleft,1,1,0,0\nright,0,0,1,1\nall,1,1,1,1\n"
    assert designs.load(file(content)).toarray().tolist() == matrix


@pytest.mark.parametrize(
    ("content", "cause", "shape"),
    [
        (f"pool,{NAMES},µl\n" + table("B{i},{all},50"), "column 12 .* names or values", (7, 11)),
        (f"run,{DECIMALS}\n" + table("B{i},{all}"), "line 1 .* names or values", (8, 10)),
        (table("{all}") + f"{SUMS[:-1]}4\n", "line 8 .* names or values", (8, 10)),
        ("Made on Monday\nfor the ward\n1,0,1\n", "only line 3 holds values", (1, 3)),
    ],
)
def test_an_odd_line_stops_unless_the_layout_is_given(content, cause, shape, file):
    with pytest.raises(ValueError, match=f"{cause}.*--layout table"):
        designs.load(file(content))
    assert designs.load(file(content), layout="table").shape == shape


def test_the_table_layout_keeps_sums_and_counts(file):
    design = designs.load(file(CLEAR["both margins"]), layout="table")
    assert design.toarray()[-1].tolist() == [3] * 10 + [30]
    assert designs.load(file("0,1,2,3\n1,0,0,1\n"), layout="table").shape == (2, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAR["pairs"].replace("S1,1", "S1,NaN", 1), "line 2: must give one sample and one pool"),
        (CLEAR["pairs"].replace("S2,3", "S2,3?"), "line 6: must give one sample and one pool"),
        (CLEAR["pairs"] + "S1,2\n", "line 32: repeats a pair"),
        ("sample,pool,µl\n" + pairs("S{s},{p},{s}{p}"), "'µl' differs from pair to pair"),
        (CLEAR["a space in the name"].replace("2: 2", "2: x"), "line 2: must have a colon"),
        ("name,age,a,b,c\n" + lists("S{i},4{i},{all}"), "does not say which columns list pools"),
        ("# name: A\n# type: sparse matrix\n" + pairs("{p} {s} 1"), "Octave's text format"),
    ],
)
def test_faults_are_named(content, message, file):
    with pytest.raises(ValueError, match=message):
        designs.load(file(content))


def test_a_first_column_that_may_be_names_or_members_needs_a_header(file):
    cyclic = "1,2,4\n2,3,5\n3,4,1\n4,5,2\n5,1,3\n"
    with pytest.raises(ValueError, match="'sample,pools' if the former, and else 'pool 1,pool 2'"):
        designs.load(file(cyclic), layout="samples")
    assert designs.load(file("sample,pools\n" + cyclic)).graph.degree == 2
    assert designs.load(file("pool 1,pool 2\n" + cyclic)).graph.degree == 3


def test_a_formula_without_a_stored_value_is_refused_by_cell(folder):
    book = Workbook()
    for row in ([1, 0, 1], [0, 1, 1], ["=A1", "=B2", "=1-C1"]):
        book.active.append(row)
    book.save("x.xlsx")
    with pytest.raises(ValueError, match=r"cell A3 .* formula"):
        designs.load("x.xlsx")


def test_an_encoding_can_be_given(file):
    name = file("пул;1;0;1\nпроба;0;1;1\n", encoding="cp1251")
    assert designs.load(name, encoding="cp1251").row_labels == ("пул", "проба")
    for encoding, cause in (("utf-8", "can't decode"), ("utf-9", "no encoding called 'utf-9'")):
        with pytest.raises(ValueError, match=f"x.txt: .*{cause}"):
            designs.load(name, encoding=encoding)
