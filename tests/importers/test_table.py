"""A register table, as people save and paste it, gives one layout or a message at its row."""

import json
from pathlib import Path

import pytest
from support import ROOT, write

CLEAN = "Field,Bits,Reset\nopcode,[7:0],2\nReserved,[15:8],\ntag,[47:32],31\n"
WORDS = "0x00000002 0x00000005\n"
LAYOUTS = [*ROOT.glob("specs/layouts/*.yaml")]
LAYOUTS += [ROOT / f"specs/{name}.yaml" for name in ("tdm", "buffer_resource", "wgmma_descriptor")]


def imported(cli, text, name="t.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return cli("import", name, "-o", "t.yaml")


def fields_of(cli, layout, *options):
    fields = json.loads(cli(layout, "--template", "json", "-o", "-", *options).out)["fields"]
    return {field["name"]: field for field in fields}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "Entry, rev B\t\t\n\n" + CLEAN.replace(",", "\t") + "\t\t\n",
        "sep=;\nNAME;BIT RANGE;Reset value\nopcode;7..0;0x2\n-;15-8;-\ntag;47\u201332;8'h1f",
        "| Name | Bits | Default |\n|---|---|---|\n| opcode | 7:0 | 'b10 |\n| tag | 47:32 | 1Fh |",
        "field,msb,lsb,Reset (hex)\nopcode,7,0,02\ntag,47,32,1F",
        "Name,Word,Offset,Width,Default\nopcode,0,0,8,2\nrsvd0,,8,8,\ntag,1,0,16,31",
        "DW,Bits,Name,Default\nDW0,7:0,opcode,2\nDW1,15:0,tag,31",
        "Word,Bits,Name,Default\n0,7:0,opcode,2\n1,47:32,tag,31",
        "Address,Bit,Name,Default\n0x0,7:0,opcode,2\n0x4,15:0,tag,31",
        "Address,Bit,Name,POR\n0x40001000,7:0,opcode,2\n0x40001004,15:0,tag,31",
        "Name,Offset (bytes),Size (bytes),Reset Val.\nopcode,0,1,2\nRFU,1,3,\ntag,4,2,31",
        "Name,Word Offset,Bits,Reset\nopcode,0,7:0,2\nReserved (must be 0),0,9,0\ntag,1,15:0,31",
        "Name,Bits,Reset\nopcode,7:0,2\nName,Bits,Reset\ntag[15:4],47:36,1\ntag[3:0],35:32,15",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_one_table_in_many_forms(cli, text, encoding):
    assert imported(cli, text, encoding=encoding).status == 0
    assert cli("encode", "t.yaml", "-Dtag=5").out == WORDS
    assert cli("encode", "t.yaml").out == "0x00000002 0x0000001f\n"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,7:00:00 AM,", "a time or a date"),
        ("a,15:08,", "a time or a date"),
        ("a,15-Aug,", "a time or a date"),
        ("a,0.6305,", "a time or a date"),
        ("a,45884,", "a time or a date"),
        ("a,15:8,4'h1f", "does not fit its 4 bits"),
        ('a,15:8,"\nb,23:16,0\nc,31:24,"', "takes in the next rows"),
        ("a,[8:15],", "count from either end"),
        ("a,15:8,1F", "the base of '1F' is in doubt"),
        ("a,15:8,010", "the base of '010' is in doubt"),
        ("a,15:8,1.00E+02", "no whole number"),
        ("a,15:8,256", "a must be 0 to 255"),
        ("a,8:3,", "overlap in bits 7:3"),
        ("first,15:8,", "'first' is given twice"),
        ("a,,", "does not say where"),
        ("a,15:8,0,more", "more cells than the header"),
        ("a[9:4],13:8,", "no piece of a starts at its bit 0"),
    ],
)
def test_a_doubt_is_refused_at_its_row(cli, row, cause):
    result = imported(cli, f"Field,Bits,Reset\nfirst,7:0,0\n{row}\n")
    assert (result.status, result.err.startswith("t.csv:3:")) == (2, True)
    assert cause in result.err
    assert not Path("t.yaml").exists()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("Name,Offset,Bits\na,4,7:0", "its low is 4, and by the others 0"),
        ("Name,Offset,Width\na,0x04,4", "seems to be an address"),
        ("Name,Bits,Default (bin)\na,7:0,10", "'Default (bin)' may bear on the bits"),
        ("Name,Bits,Enum\na,7:0,0 = 8; 1 = 16", "either side of '0 = 8' may be the code"),
        ("Name,Bits,Access\nen[0],0,RW\nen[1],1,RO", "differ in access"),
    ],
)
def test_columns_in_doubt(cli, table, cause):
    assert cause in imported(cli, table).err


def test_a_reset_is_a_code_and_a_short_name_is_a_field(cli):
    assert imported(cli, "Name,Bits,Reset,Enum\nres0,1:0,2,0: 1; 1: 2; 2: 4").status == 0
    words = [cli("encode", "t.yaml", *given).out for given in ([], ["-Dres0=2"])]
    assert words == ["0x00000002\n", "0x00000001\n"]


def test_any_name_and_text_come_back_from_csv(cli):
    fields = 'unused: {bits: 7:0, doc: "\U0001f468\u200d\U0001f52c"}, a__b_: {bits: 31:8}'
    Path("a.yaml").write_text(f"version: 2\nkind: layout\nfields: {{{fields}}}", encoding="utf-8")
    assert imported(cli, cli("a.yaml", "--template", "csv", "-o", "-").out).status == 0
    assert fields_of(cli, "t.yaml") == fields_of(cli, "a.yaml")


def test_nothing_is_lost_and_text_stays_text(cli):
    table = "Rev B\nName,Bits,Access,Enum,Reset,Owner,Description\n"
    table += (
        'Burst Mode,1:0,R/W1C,"0: idle; 2: long run",2,"DMA\nteam","a: {b} #1"\n,,,,,,and more\n'
    )
    assert imported(cli, table + "null,2,RO,,,,\n").status == 0
    text, fields = Path("t.yaml").read_text(), fields_of(cli, "t.yaml")
    assert ("doc: Rev B" in text, "# Owner: DMA team" in text) == (True, True)
    keys = [fields["Burst_Mode"][key] for key in ("access", "default", "doc")]
    assert (keys, fields["null"]["access"]) == (["w1c", "long_run", "a: {b} #1 and more"], "ro")
    assert cli("encode", "t.yaml").out == "0x00000002\n"


def test_an_edited_layout_is_not_replaced(cli):
    assert [imported(cli, CLEAN).status for _ in range(2)] == [0, 0]
    write("t.yaml", "fields: {mine: {bits: 31:0}}", "layout")
    assert "is there already" in imported(cli, CLEAN).err
    assert "mine" in Path("t.yaml").read_text()


def exported(cli, layout, template):
    """Without its `when`, so that no chip need be named."""
    write("plain.yaml", f"extends: {layout}\nwhen: null", "layout")
    return cli("plain.yaml", "--template", template, "-o", "-").out


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda path: path.stem)
def test_a_shipped_layout_comes_back_from_csv(cli, layout):
    assert imported(cli, exported(cli, layout, "csv")).status == 0
    assert cli("diff", "plain.yaml", "t.yaml").out == "0 differences\n"


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda path: path.stem)
def test_a_shipped_layout_comes_back_from_systemrdl(cli, layout):
    """It holds the stored bits of one mode."""
    assert imported(cli, exported(cli, layout, "rdl"), "t.rdl").status == 0
    before, after = (fields_of(cli, name) for name in ("plain.yaml", "t.yaml"))
    kept = {name for name, it in before.items() if not (it["reserved"] or it["when"])}

    def cells(field):
        return [s["low"] + n for s in field["spans"] for n in range(s["width"])], field["codes"]

    assert {name: cells(after[name]) for name in kept} == {n: cells(before[n]) for n in kept}
    words = [int(cli("encode", name, "--number").out, 16) for name in ("plain.yaml", "t.yaml")]
    assert words[0] == words[1]


RDL = """
enum mode_e { idle = 0; burst = 2; };
addrmap t {
  reg { field { sw = rw; hw = r; encode = mode_e; } mode[1:0] = 2;
        field { sw = rw; hw = r; onwrite = woclr; desc = "Sticky"; } error[8:8] = 1; } ctrl @ 0;
  reg { field { sw = r; hw = w; } count[11:4]; } queue[2] @ 4;
};
"""


@pytest.mark.parametrize("text", [RDL, RDL.replace("@ 0", "@ 0x1000").replace("@ 4", "@ 0x1004")])
def test_systemrdl(cli, text):
    assert imported(cli, text, "t.rdl").status == 0
    words = cli("encode", "t.yaml", "-Dqueue_1_count=3").out
    assert words == "0x00000102 0x00000000 0x00000030\n"
    fields = fields_of(cli, "t.yaml")
    assert [field["access"] for field in fields.values() if not field["reserved"]] == [
        *(None, "w1c", "ro", "ro")
    ]
    assert (fields["mode"]["default"], fields["error"]["doc"]) == ("burst", "Sticky")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('<% open(F, ">ran"); %>', "this is Perl"),
        ('`include "other.rdl"', "reads only the file"),
        ("addrmap u { nothing x; };", "nothing"),
    ],
)
def test_what_systemrdl_may_not_do(cli, line, cause):
    result = imported(cli, f"{RDL}{line}\n", "t.rdl")
    assert (result.status, result.err.startswith("t.rdl:8:"), cause in result.err) == (
        2,
        True,
        True,
    )
    assert not Path("ran").exists()
