"""`decode` takes what people paste, and refuses it where it cannot be sure."""

import json

import pytest

WORDS = "00001000 00107f12 00001000 00020000"
FIELDS = {"base_address": 0x7F1200001000, "stride": 16, "num_records": 4096, "data_format": "b32"}


def decoded(cli, text, *options):
    result = cli("decode", "buffer_resource", "-tgfx942", "--json", *options, stdin=text.encode())
    fields = json.loads(result.out or "{}").get("fields", {})
    return FIELDS.items() <= fields.items(), result


@pytest.mark.parametrize(
    "text",
    [
        WORDS,
        "1000 107f12 1000 20000",  # one word has a letter, so none is decimal
        '{"words": [4096, 1081106, 4096, 131072]}',
        '{\n  "words": [\n    4096,\n    1081106,\n    4096,\n    131072\n  ]\n}',
        "0x000200000000100000107f1200001000",
        "0x200000000100000107F1200001000ULL",
        "128'h00020000_00001000_00107f12_00001000",
        "srd = 128'h200000000100000107f1200001000;",
        f"128'd{0x000200000000100000107F1200001000}",
        f"128'b{0x000200000000100000107F1200001000:b}",
        f"0b{0x000200000000100000107F1200001000:0128b}",
        "{32'h20000, 32'h1000, 32'h107f12, 32'h1000}",
        "srd = {32'h20000, 32'h1000, 32'h107f12, 32'h1000};",
        "{64'h0002000000001000, 16'h10, 48'h7f1200001000}",
        "hi[3:2] = {32'h20000, 32'h1000}\nhi[1:0] = {32'h107f12, 32'h1000}",
        "# srd = 128'h200000000100000107f1200001000",
        "00000000: 0010 0000 127f 1000 0010 0000 0000 0200  ..#.............",
        "00000000: 0010 0000 127f 1000  ........\n00000008: 0010 0000 0000 0200  ........",
        "0x00107f1200001000 0x0002000000001000",
        "{0x107f1200001000, 0x2000000001000}",
        "uint32_t srd[4] = {4096, 0x107f12u, 4096U, 131072};  // stride 16",
        "const unsigned d[] = {\r\n  0x1000, /* 1 */ 0x107f12,\r\n  0x1000, 0x20000,\r\n};",
        f"uint64_t d[2] = {{{0x107F1200001000}ull, {0x2000000001000}ull}};",
        "uint32_t d[4] = {[3] = 0x20000, [0] = 0x1000, [1] = 0x107f12, [2] = 0x1000};",
        "$1 = {4096, 1081106, 4096, 131072}",
        "(gdb) p/x srd\n$12 = {0x1000, 0x107f12, 0x1000, 0x20000}\n(gdb) ",
        "0x7ffe10 <srd>:\t0x00001000\t0x00107f12\t0x00001000\t0x00020000",
        "0x7ffe10:\t0x00107f1200001000\t0x0002000000001000",
        "0x7ffe18 <ns::d+8>:\t0x00001000\t0x00020000\n0x7ffe10 <ns::d>:\t0x00001000\t0x00107f12",
        "0x10:\t0x00 0x10 0x00 0x00 0x12 0x7f 0x10 0x00\n"
        "0x18:\t0x00 0x10 0x00 0x00 0x00 0x00 0x02 0x00",
        "s8   0x1000   4096\ns9   0x107f12  1081106\ns10  0x1000   4096\ns11  0x20000  131072",
        "a3 0x20000 131072\na2 0x1000 4096\na1 0x107f12 1081106\na0 0x1000 4096",
        "s11 = 00020000\ns10 = 00001000\ns9 = 00107f12\ns8 = 00001000",
        "s10: 0x1000, s8: 0x1000, s11: 0x20000, s9: 0x107f12",
        "s[10:11] = {0x1000, 0x20000}\ns[8:9] = {0x1000, 0x107f12}",
        "d[3]=0x20000 d[2]=0x1000 d[1]=0x107f12 d[0]=0x1000",
        "DWord 3: 0x20000\nDWord 2: 0x1000\nDWord 1: 0x107f12\nDWord 0: 0x1000",
        "[127:64] = 64'h0002000000001000\n[63:0] = 64'h00107f1200001000",
    ],
)
def test_what_leaves_no_doubt(cli, text):
    is_right, result = decoded(cli, text, "--strict")
    assert (is_right, result.status, result.err) == (True, 0, "")


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("[4096, 1081106, 4096, 131072]", "--radix 10"),
        ("s8 = 4096\ns9 = 1081106\ns10 = 4096\ns11 = 131072", "--radix 10"),
        ("0x7ffe10:\t4096\t1081106\t4096\t131072", "--radix 10"),
        ("4096 0x107f12 4096 0x20000", "--radix 10"),
        (WORDS.replace(" ", ""), "--order low"),
        ("hi = 0x0002000000001000 lo = 0x00107f1200001000", "--order high"),
        ("s20 = 0x1000\ns21 = 0x107f12\ns4 = 0x1000\ns5 = 0x20000", "--order low"),
        ("'{32'h20000, 32'h1000, 32'h107f12, 32'h1000}", "--order high"),
        ("'{'h20000, 'h1000, 'h107f12, 'h1000}", "--order high"),
        ("srd[127:0] = 0x20000 0x1000 0x107f12 0x1000", "--order high"),
        ("dw3..dw0: 0x20000 0x1000 0x107f12 0x1000", "--order high"),
        ("w3-w0: 0x20000 0x1000 0x107f12 0x1000", "--order high"),
        ("{32'h20000, 32'h1000, 32'h107f12, 'h1000}", "--order high"),
        ("[4_096, 1_081_106, 4_096, 131_072]", "--radix 10"),
        ("1000, 107f12, 0x1000, 20000", "--radix 16"),
    ],
)
def test_a_doubt_is_refused_until_an_option_ends_it(cli, text, choice):
    result = decoded(cli, text)[1]
    assert (result.status, result.out) == (2, "")
    assert choice in result.err
    is_right, result = decoded(cli, text, *choice.split())
    assert (is_right, result.err) == (True, "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("0x1000 0x20000", "give --bits 64"),
        ("0x00107f1200001000", "only 64 of 128 bits"),
        ("$1 = {4096, 1081106, 4096...}", "cut this short"),
        ("128'h0002xxxx_00001000_00107f12_00001000", "unknown bits"),
        ("160'h0", "has 160 bits"),
        ("00000000: 00100000 127f1000 00100000 00000200  ................", "plain `xxd`"),
        ("1 2 3 2147483648", "--radix 10"),
        ("uint32_t d[] = {010, 0, 0, 0};", "no decimal number"),
        ("", "not 0"),
        ("0b1010 0 0 0", "may be binary"),
        ("-1 10 20 0", "--radix 10"),
        ("0000 1 2 3 4\n0010 5 6 7 8", "start with its offset"),
    ],
)
def test_what_cannot_be_right(cli, text, said):
    assert said in decoded(cli, text)[1].err


def test_what_gdb_shortens_and_signs(cli):
    text = b"$1 = {1, 0, 0, -2147483648, 0 <repeats 16 times>}"
    result = cli("decode", "tdm", "--strict", stdin=text)
    assert (result.status, "tensor_dim4" in result.out) == (0, True)


@pytest.mark.parametrize("form", [[], ["--json"], ["--number"]])
@pytest.mark.parametrize("fields", ["-Dtile_dim0=4096", "-Dtile_dim4=4096"])
def test_what_encode_prints(cli, form, fields):
    printed = cli("encode", "tdm", fields, *form).out
    result = cli("decode", "tdm", "--strict", stdin=printed.encode())
    assert (result.status, f"{fields[2:11]} 4096" in " ".join(result.out.split())) == (0, True)


def test_one_number_has_word_0_last(cli):
    result = cli("encode", "buffer_resource", "-tgfx942", "-Dstride=16", "--number")
    assert result.out == "0x00020000000000000010000000000000\n"
