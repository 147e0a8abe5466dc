"""`plot`, without colour."""

import struct
import zlib

from harness import at, debug, hip

SOURCE = "nan_origin.hip"


def at_report(*commands):
    return debug(hip(SOURCE), f"break {at(SOURCE, 'report')}", "run", *commands)


def test_buffers_are_drawn_with_their_nans():
    at_report("plot host 16", "plot out", "plot *(data + 30)@10 5", "plot host 1").expect(
        "host: 128 numbers of type float, 16 to a row, from -1 to 1. 2 NaNs, the first at [37].",
        "\n 16 ................\n 32 .....NN@@@@@@@@@\n",
        "112 @@@@@@@@@@@@@@@+\n-1 .:-=+*#%@ 1  N NaN\n",
        "out: 128 numbers", "." * 37 + "NN" + "@" * 25,
        "\n0 .....\n5 ...N@\n",
        "\n 32 .\n 36 N\n 40 @\n", "A cell is 1 x 4 numbers.")


def test_a_png_is_written(tmp_path):
    path = tmp_path / "é x.png"
    at_report(f"plot out 128 > {path}").expect("512 x 4 pixels")
    data = path.read_bytes()
    assert data.startswith(b"\x89PNG") and struct.unpack_from(">II", data, 16) == (512, 4)
    rows = zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4:])
    row = bytearray(rows[1:1 + 3 * 512])
    assert rows[0] in (0, 1,
                       4), "on the first row, the last two filters both subtract the left pixel"
    for index in range(3, len(row) if rows[0] != 0 else 0):
        row[index] = (row[index] + row[index - 3]) % 256
    assert [x for x in range(128) if row[12 * x:12 * x + 3] == b"\xff\0\0"] == [37, 38]


def test_mistakes_are_named():
    at_report("plot", "plot host[0]", "plot &host[0]", "plot host 0", "plot nothing 4",
              "plot host > /dev/null/x.png", "plot host > out.txt").expect(
        "Argument required", "Expected a buffer of numbers", "give a length", "at least 1",
        'No symbol "nothing"', "/dev/null/x.png: Not a directory", 'must end in ".png"')
