"""The yardstick for a sweep: i8_hpa's reference instructions from bare f-strings."""

import itertools
import sys
from pathlib import Path

folder, buffers = Path(sys.argv[1]), int(sys.argv[2])
folder.mkdir(parents=True)
for m, n, unroll, buffer in itertools.product(
    range(1, 11), range(1, 11), range(1, 6), range(buffers)
):
    lines = []
    for name, count in (("A", m), ("B", n)):
        for e in reversed(range(count)):
            for k in range(unroll):
                x = f"vgprValu{name}_X{buffer}_I{k}"
                lines.append(f"v_lshlrev_b32 v[{x}+{e}], {8 * (3 - e % 4)}, v[{x}+{e // 4}]")
                lines.append(f"v_ashrrev_i32 v[{x}+{e}], 24, v[{x}+{e}]")
    lines.insert(1, "s_setprio 1")
    for j in range(n):
        for i in range(m):
            for k in range(unroll):
                lines.append(
                    f"v_mad_i32_i24 v[vgprValuC+{i + j * m}], v[vgprValuA_X{buffer}_I{k}+{i}], "
                    f"v[vgprValuB_X{buffer}_I{k}+{j}], v[vgprValuC+{i + j * m}]"
                )
    lines.append("s_setprio 0")
    file = f"i8_hpa.gfx90a.tile_m-{m}.tile_n-{n}.unroll-{unroll}.buffer-{buffer}.s"
    (folder / file).write_text("\n".join(lines) + "\n")
