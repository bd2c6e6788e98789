"""Headers are compiled strictly, run under the sanitiser, and compared with our own columns."""

import re
import subprocess
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from jinja2 import Template
from scipy import sparse

import designs
import expanders

STRICT = "-std=c99 -Wall -Wextra -Wconversion -Wshadow -pedantic -Werror"
SANITISED = "-fsanitize=undefined -fno-sanitize-recover=all"
LARGEST = 2**63 - 1


def code(family, **parameters):
    return designs.from_recipe({"family": family, **parameters})


def with_levels(count):
    rng = np.random.default_rng(count)
    return designs.from_matrix(rng.integers(count + 1, size=(30, 101)) / 3)


COMPUTED = {
    "prime": lambda: code("reed-solomon", q=7, k=3, degree=8),
    "constant": lambda: code("reed-solomon", q=2, k=1, degree=3, p=1, shuffle=[1]),
    "unused_digits": lambda: code("reed-solomon", q=4, k=5, degree=5, p=50, shuffle=[3, 4]),
    "odd_field": lambda: code("reed-solomon", q=27, k=3, degree=28, normalize="l2"),
    "longest": lambda: code("reed-solomon", q=251, k=8, degree=9, p=LARGEST, shuffle=[LARGEST]),
    "largest_table": lambda: code("reed-solomon", q=1024, k=6, degree=1025, shuffle=[0]),
    "narrow_prime": lambda: code("reed-solomon", q=65521, k=3, degree=9),
    "narrow_binary": lambda: code("reed-solomon", q=2**16, k=3, degree=9),
    "wide_prime": lambda: code("reed-solomon", q=1431655751, k=3, degree=3, p=LARGEST),
    "wide_odd_field": lambda: code("reed-solomon", q=3**13, k=3, degree=7),
    "widest": lambda: code("reed-solomon", q=2**32, k=2, degree=1, p=LARGEST),
    "short_prime": lambda: code("shortened", q=11, k=3, degree=12, p=170, shuffle=[2]),
    "short_binary": lambda: code("shortened", q=2, k=2, degree=3, p=2),
    "short_odd_field": lambda: code("shortened", q=25, k=4, degree=26, p=100_000),
    "short_one_digit": lambda: code("shortened", q=8, k=1, degree=4, p=5),
    "short_only_digits": lambda: code("shortened", q=5, k=4, degree=4, p=40),
    "short_longest": lambda: code("shortened", q=2**20, k=4, degree=9, p=LARGEST),
    "guv_one": lambda: code("guv", q=5, k=3, m=1, h=2),
    "guv_binary": lambda: code("guv", q=8, k=4, m=2, h=2, shuffle=[5]),
    "guv_prime": lambda: code("guv", q=7, k=3, m=4, h=5, normalize="binary"),
    "guv_odd_field": lambda: code("guv", q=9, k=3, m=3, h=LARGEST),
    "guv_constant": lambda: code("guv", q=5, k=1, m=2, h=3),
    "guv_all_rows": lambda: code("guv", q=256, k=8, m=3, h=6, p=LARGEST, shuffle=[1]),
    "guv_wide": lambda: code("guv", q=11**3, k=3, m=2, h=3, degree=5),
}
STORED = {
    "greedy": lambda: code("greedy", n=300, p=400, degree=3, shuffle=[1]),
    "signed": lambda: code("greedy", n=30, p=101, degree=5, signed=True),
    "signed_code": lambda: code("reed-solomon", q=5, k=3, shuffle=[2], signed=True),
    "gaussian": lambda: designs.gaussian(10, 40),
    "negative": lambda: designs.from_matrix(-np.eye(3)),
    "ragged": lambda: designs.from_matrix([[0, 1, 1, 0], [0, 0, 1, 0]]),
    "extreme": lambda: designs.from_matrix([[5e-324, 1.7976931348623157e308, -1e22]]),
    "tall": lambda: designs.from_matrix(sparse.eye_array(70_000, 3, k=-69_997)),
    "levels_16": lambda: with_levels(16),
    "levels_256": lambda: with_levels(256),
    "levels_257": lambda: with_levels(257),
}
CASES = COMPUTED | STORED


def compiled(folder, source, flags=f"{STRICT} {SANITISED}"):
    """The path of the program. Without gcc this fails, so that no run skips the headers unseen."""
    (folder / "main.c").write_text(source)
    command = ["gcc", *flags.split(), "main.c", "-o", "main"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if run.returncode or run.stderr:
        raise ValueError(run.stderr)
    return folder / "main"


def output(program, *arguments, given=""):
    return subprocess.check_output([program, *arguments], input=given, text=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """One program holds all the headers, which also shows that their names do not collide."""
    folder, made = tmp_path_factory.mktemp("c"), {name: make() for name, make in CASES.items()}
    for name, design in made.items():
        designs.save(design, folder / f"{name}.h")
    driver = Template(Path(__file__).with_name("print_columns.c.jinja").read_text())
    return compiled(folder, driver.render(names=list(made))), made


@pytest.mark.parametrize("name", CASES)
def test_c_gives_our_columns_and_readings(built, name):
    program, design = built[0], built[1][name]
    (n, p), rng = design.shape, np.random.default_rng(0)
    chosen = np.arange(p) if p <= 400 else np.r_[:20, p - 1, rng.integers(p, size=100)]
    expected = sparse.csc_array(design.columns(chosen))
    asked = " ".join(map(str, [*chosen.tolist(), p, 2**64 - 1]))
    sizes, *lines, readings = output(program, name, given=asked).splitlines()
    assert sizes.split() == [str(n), str(p), str(np.diff(expected.indptr).max())]
    assert [len(line.split()) // 2 for line in lines] == [*np.diff(expected.indptr), 0, 0]
    words = " ".join(lines).split()
    assert list(map(int, words[::2])) == expected.indices.tolist()
    assert list(map(float.fromhex, words[1::2])) == expected.data.tolist()
    added = list(map(float.fromhex, readings.split()))
    assert added == pytest.approx(expected @ np.full(chosen.size, -0.5) if n <= 10**5 else [])


@pytest.mark.parametrize(
    ("name", "tables"),
    [
        ("longest", {"keys": "uint64_t"}),
        ("short_odd_field", {"log": "uint8_t", "exp": "uint8_t"}),
        ("greedy", {"neighbors": "uint16_t"}),
        ("signed_code", {"keys": "uint64_t", "levels": "double", "codes": "uint8_t"}),
        ("gaussian", {"entries": "double"}),
    ],
)
def test_a_header_stores_only_what_it_needs(built, name, tables):
    text = built[0].with_name(f"{name}.h").read_text()
    found = re.findall(rf"^static const (\w+) {name}_(\w+)\[", text, re.M)
    assert {table: kind for kind, table in found} == tables


def test_headers_need_no_library(built, tmp_path):
    source = "".join(
        f'#include "{name}.h"\nint (*use_{name})(uint64_t, double, double *) = {name}_add;\n'
        for name in ("guv_odd_field", "short_prime", "longest", "signed")
    )
    flags = f"{STRICT} -O2 -I{built[0].parent} -ffreestanding -fno-stack-protector -c"
    assert not output("nm", "--undefined-only", compiled(tmp_path, source, flags))


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("Mine_2", "Mine_2"),
        ("plate 1.v2", "plate_1_v2"),
        ("96-well", "design_96_well"),
        ("_private", "design_private"),
        ("int", "int"),
        ("\u00dcbergr\u00f6\u00dfe", "Ubergro_e"),
        ("U\u0308bergro\u0308\u00dfe", "Ubergro_e"),
        ("設計", "design"),
        ("a;#error(1)", "a_error_1_"),
    ],
)
def test_any_file_name_and_any_label_give_valid_c(tmp_path, stem, name):
    design = designs.from_matrix([[1, 2]], column_labels=["*/ #error", '"??/\n'])
    notes = " ".join(designs.save(design, tmp_path / f"{stem}.h"))
    assert "labels were left out" in notes
    assert (f"{name}_column" in notes) == (name != stem)
    (tmp_path / f"{stem}.h").rename(tmp_path / "copy.h")
    source = (
        f'#include "copy.h"\nint f(void) {{ return {name}_add({name.upper()}_COLUMNS, 1, 0); }}\n'
    )
    compiled(tmp_path, source, f"{STRICT} -fsyntax-only")


def test_two_designs_of_one_name_do_not_hide_each_other(tmp_path):
    designs.save(expanders.reed_solomon(3, 2), tmp_path / "a-b.h")
    designs.save(designs.from_graph(expanders.reed_solomon(3, 2), "l2"), tmp_path / "a_b.h")
    compiled(tmp_path, '#include "a-b.h"\n#include "a-b.h"\n', f"{STRICT} -fsyntax-only")
    with pytest.raises(ValueError, match="redefinition"):
        compiled(tmp_path, '#include "a-b.h"\n#include "a_b.h"\n', f"{STRICT} -fsyntax-only")


def test_the_recipe_in_the_comment_gives_the_design(cli):
    cli("build", "-p", 10**12, "-s", 3, "--shuffle", 1, "-o", "x.json")
    cli("convert", "x.json", "x.h")
    Path("again.json").write_text(re.search(r"\{.*\}", Path("x.h").read_text())[0])
    assert designs.load("again.json").recipe == designs.load("x.json").recipe
    assert "only written" in cli("info", "x.h", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--family guv --q 256 --k 3 --m 4 --h 2", "32 bits"),
        ("--family greedy -n 5000 -p 1000000 --degree 10", "4,194,304 non-zeros"),
        ("--family reed-solomon --q 251 --k 5 --signed", "4,194,304 non-zeros"),
        ("--family subsets -p 1000000000000 --degree 5", "4,194,304 non-zeros"),
    ],
)
def test_what_c_cannot_hold_is_refused(cli, arguments, cause):
    assert cause in cli("build", *arguments.split(), "-o", "x.h", status=2).stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize("p", [2, 100, 1000, LARGEST])
def test_the_shuffle_is_what_the_manual_says(p):
    def mix(x):
        for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
            x = (x ^ x >> shift) * factor % 2**64
        return x

    def permuted(j, seed):
        bits = (p - 1).bit_length()
        high, low = divmod(j, 2 ** (bits // 2))
        for t in range(6):
            key = int.from_bytes(sha256(f"shuffle,{seed},{t}".encode()).digest()[:8], "big")
            if t % 2:
                low = (low ^ mix(high ^ key)) % 2 ** (bits // 2)
            else:
                high = (high ^ mix(low ^ key)) % 2 ** (bits - bits // 2)
        j = high * 2 ** (bits // 2) + low
        return j if 0 < j < p else permuted(j, seed)

    plain, chosen = code("reed-solomon", q=251, k=8, degree=9, p=p), [1, p // 2, p - 1]
    expected = plain.graph.neighbors([permuted(permuted(j, 12), 7) for j in chosen])
    assert np.array_equal(plain.shuffled(7).shuffled(12).graph.neighbors(chosen), expected)
