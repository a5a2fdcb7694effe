"""TRxP sites from CSV files, as planning tools and spreadsheets save them."""

import math

import pytest

from rachlab import InputError, load_scenario

HEADER = "name,x,y,height,power,gain\n"
EXPECTED = [("A", [10.5, 20, 10], 43, 24), ("B", [200, 120, 6], 30, 18)]


@pytest.fixture
def sites(tmp_path):
    def read(text, options=""):
        (tmp_path / "sites.csv").write_bytes(text.encode())
        (tmp_path / "lab.toml").write_text(f'[trxps]\nfile = "sites.csv"\n{options}')
        trxps = load_scenario(tmp_path / "lab.toml").trxps
        return [(x.name, x.position_m, x.power_dbm, x.antenna_gain_db) for x in trxps]

    return read


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "A,10.5,20,10,43,24\nB,200,120,6,30,18\n",
        "\ufeffsep=;\r\nName;X (m);Y (m);Height;Tx Power [dBm];Gain (dBi)\r\n"
        "A;10,5;20;10;43;24\r\nB;200;120;6;30;18\r\n;;;;;\r\n",
        "Plan 3, north\n\nSite ID\tNotes\tGain\tPower\tz\ty_km\tx_km\n"
        'A\t"roof,\nwest"\t24\t43 dBm\t10\t0.02\t0.0105\n\nB\t\t18\t30\t6 m\t0.12\t0.2',
        '"name", "x", "y", "height", "power", "gain",\n"A", "10.5", 20, 10, +43, 24,\n'
        f"# moved\n{HEADER}B, 2E2, 120, 6, 30, 18,\n",
        HEADER + ",km,m,m,dBm,dBi\nA,0.0105,20,10,43,24\nB,0.2,120,6,30,18\nTotal,0.2,140,16,73,42",
    ],
)
def test_the_same_sites_however_they_are_saved(text, sites):
    assert sites(text) == EXPECTED


@pytest.mark.parametrize("text", ["12,345.5", "12.345,5", "12\u00a0345,5", "12'345.5", "12345,5"])
def test_thousands_are_read_where_they_cannot_be_decimals(text, sites):
    assert sites(f'{HEADER}A,"{text}",2,3,4,5', "[area]\nwidth_m = 2e4")[0][1] == [12_345.5, 2, 3]


def test_the_scenario_fills_in_what_the_file_lacks(sites):
    text = "site,x,y,power\nA,10.5,20,43\nB,200,120,\n"
    found = sites(text, "height_m = 8\npower_dbm = 30\nantenna_gain_db = 18")
    assert found == [("A", [10.5, 20, 8], 43, 18), ("B", [200, 120, 8], 30, 18)]


def test_latitude_and_longitude_become_metres_about_the_middle_of_the_area(sites):
    text = "name,lat,lon,height,power,gain\nA,60.000,10.000,9,30,9\nB,60.001,10.002,9,30,9"
    (_, first, *_), (_, second, *_) = sites(text)
    assert math.dist(first, second) == pytest.approx(157.25, rel=0.005)  # on a great circle
    assert [(a + b) / 2 for a, b in zip(first, second, strict=True)] == pytest.approx([125, 125, 9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        (HEADER, "no site follows"),
        ("x,y,height,gain\n1,2,3,4", "no column for power_dbm.*trxps.power_dbm"),
        ("x,y,height,power (W),gain\n1,2,3,4,5", "'power \\(W\\)': convert it to dbm"),
        ("x,y,height,z,power,gain\n1,2,3,3,4,5", "both look like height_m"),
        (HEADER + "A,1,2,3,4,5\nB,1,,3,4,5", "line 3, column 'y': empty"),
        (HEADER + "A,1,2,3,n/a,5", "line 2, column 'power': 'n/a'"),
        (HEADER + 'A,"1,200",2,3,4,5', "may be thousands or a decimal"),
        (HEADER + "A,10,5,2,3,4,5", "line 2: 7 values under 6 headings"),
        (HEADER + "A,1,2,3,20000,5", "line 2: power_dbm: should be less than"),
        (HEADER + "A,1,2,3,4,5\nB,900,2,3,4,5", r"to \(900, 2\) m.*give area.width_m"),
        (HEADER + "A,1,2,3,4,5\n" * 2001, "the limit is 2,000"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_names_its_file_and_place(text, message, sites):
    with pytest.raises(InputError, match=f"lab.toml: trxps: .*sites.csv.*{message}"):
        sites(text)
