"""Atomics, flags and deadlocks, with the fences that clang writes and without them."""

import re

import pytest
from compiling import compiled
from support import check_text, messages, write

pytestmark = pytest.mark.usefixtures("llvm")
TARGETS = ["gfx90a", "gfx942", "gfx1100", "gfx1201", "gfx1250"]

SPEC = """
target: gfx942
kernel:
  args:
    X: {{type: {0}, shape: {{j: 64, i: 4}}}}
    Y: {{type: {0}, shape: {{j: 64}}}}
    W: {{type: {0}, shape: {{j: 64}}, clobbered: true}}
    F: {{type: i32, shape: {{j: 2}}, clobbered: true}}
  threads: 64
  grid: 4
computes:
  for: {{i: 4, j: 64}}
  formula: {1}
  values:
    x: {{at: "X[j, {2}]"}}
    y: {{at: "Y[j]"}}
    f: {{at: "F[0]", range: [0, 0]}}
"""
SOURCE = """#include "common.h"
#define DEVICE __MEMORY_SCOPE_DEVICE
THREADS(64, 1, 1) k(global {0} *X, global {0} *Y, global {0} *W, global int *F) {{
  {1}
}}"""
ADD = "__scoped_atomic_fetch_add(Y + TX, X[64 * GX + TX], __ATOMIC_RELAXED, DEVICE);"
# The first workgroup waits for the last, so that it must let that one run.
HAND_OVER = """
  if (GX == 3) {
    W[TX] = X[TX];
    BARRIER();
    if (!TX) __scoped_atomic_store_n(F, 1, __ATOMIC_RELEASE, DEVICE);
  } else if (GX == 0) {
    while (!__scoped_atomic_load_n(F, __ATOMIC_ACQUIRE, DEVICE));
    Y[TX] = W[TX];
  }"""


def check(body, target, summed=False, form="int"):
    contract = ("y += x ", "i") if summed else ("y = x ", "0")
    text = SPEC.format({"int": "i32", "float": "f32"}[form], *contract)
    spec = write("t.yaml", text if summed else text.replace("i: 4, j", "j"))
    code = body if "s_endpgm" in body else compiled(SOURCE.format(form, body), target)
    return check_text(spec, code, target=target)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("form", ["int", "float"])
def test_atomics_do_not_race(form, target):
    """For a float, some chips get a loop that compares and swaps."""
    assert (report := check(ADD, target, True, form)).ok, messages(report)
    assert "race: " in messages(check("Y[TX] += X[64 * GX + TX];", target, True, form))


def test_a_plain_read_races_with_an_atomic():
    body = ADD + "if (!GX) W[TX] = Y[63 - TX];"
    assert "race: " in messages(check(body, "gfx942", summed=True))


@pytest.mark.parametrize("target", TARGETS)
def test_a_flag_orders_what_it_guards(target):
    assert (report := check(HAND_OVER, target)).ok, messages(report)


@pytest.mark.parametrize(
    ("target", "order", "lack"),
    [
        ("gfx942", "RELEASE", "before that access was complete|may still be in a cache"),
        ("gfx942", "ACQUIRE", "may read a stale cache"),
        ("gfx1100", "ACQUIRE", "may read a stale cache"),
        ("gfx1201", "ACQUIRE", "may read a stale cache"),
    ],
)
def test_without_its_fence_it_is_a_race(target, order, lack):
    found = messages(check(HAND_OVER.replace(order, "RELAXED"), target))
    assert re.search(rf"race: .* W\[0\].*a flag lies between, but .*({lack})", found)


def test_a_flag_raised_too_soon():
    early = HAND_OVER.replace("W[TX] = X[TX];", "").replace(
        "DEVICE);\n  }", "DEVICE); W[TX] = X[TX]; }"
    )
    assert "race: " in messages(check(early, "gfx942"))


@pytest.mark.parametrize(
    "body",
    [
        "if (!GX) __scoped_atomic_exchange_n(Y + TX, X[TX], __ATOMIC_RELAXED, DEVICE);"
        "else __scoped_atomic_exchange_n(Y + TX, 0, __ATOMIC_RELAXED, DEVICE);",
        "__scoped_atomic_exchange_n(Y + TX, GX == 3 ? X[TX] : 0, __ATOMIC_RELAXED, DEVICE);",
    ],
)
def test_a_result_must_not_depend_on_which_goes_first(body):
    assert "wanted" in messages(check(body, "gfx942"))


def test_workgroups_that_take_turns():
    body = """
      while (__scoped_atomic_load_n(F, __ATOMIC_ACQUIRE, DEVICE) != GX);
      Y[TX] += X[64 * GX + TX];
      BARRIER();
      if (!TX) __scoped_atomic_store_n(F, GX + 1, __ATOMIC_RELEASE, DEVICE);"""
    assert (report := check(body, "gfx942", summed=True)).ok, messages(report)


def test_a_flag_without_its_cache_bits():
    code = compiled(SOURCE.format("int", HAND_OVER), "gfx942")
    for access in ("global_store_dword", "global_load_dword"):
        plain, count = re.subn(rf"({access} .*s\[10:11\]) sc1", r"\1", code)
        assert count == 1
    assert re.search("race: |deadlock", messages(check(plain, "gfx942")))


@pytest.mark.parametrize("target", ["gfx942", "gfx1201"])
def test_a_wait_that_nothing_ends(target):
    problem = check(HAND_OVER.replace("(F, 1,", "(F + 1, 1,"), target).problems[0]
    assert "workgroup 0, wave 0 waits here for ever, a deadlock" in problem.message
    assert "s_cbranch" in problem.loc.text


def test_the_last_workgroup_to_arrive_goes_on():
    body = """
      if (GX == 0) W[TX] = X[TX];
      local int ticket;
      BARRIER();
      if (!TX) ticket = __scoped_atomic_fetch_add(F, 1, __ATOMIC_ACQ_REL, DEVICE);
      BARRIER();
      if (ticket == 3) Y[TX] = W[TX];"""
    assert (report := check(body, "gfx942")).ok, messages(report)
    assert "race: " in messages(check(body.replace("ACQ_REL", "RELAXED"), "gfx942"))


LOCKED = """
  local int was_taken;
  do {
    BARRIER();
    if (!TX) was_taken = __scoped_atomic_exchange_n(F, 1, __ATOMIC_ACQUIRE, DEVICE);
    BARRIER();
  } while (was_taken);
  Y[TX] += X[64 * GX + TX];
  BARRIER();
  if (!TX) __scoped_atomic_store_n(F, 0, __ATOMIC_RELEASE, DEVICE);"""


@pytest.mark.parametrize("target", ["gfx942", "gfx1201"])
def test_a_lock_that_one_thread_takes_for_its_workgroup(target):
    assert (report := check(LOCKED, target, summed=True)).ok, messages(report)
    assert "a deadlock" in messages(check(LOCKED.replace("(F, 0", "(F, 1"), target, summed=True))
    assert "race: " in messages(check(LOCKED.replace("ACQUIRE", "RELAXED"), target, summed=True))


@pytest.mark.parametrize(("value", "is_ok"), [("X[TX % 32]", True), ("X[TX]", False)])
def test_waves_may_write_the_same_value_to_lds(value, is_ok):
    body = f"""
      volatile local int shared[32];
      shared[TX % 32] = {value};
      BARRIER();
      if (!GX) Y[TX] = TX < 32 ? shared[TX] : X[TX];"""
    report = check(body, "gfx1201")
    assert (report.ok, "race: " in messages(report)) == (is_ok, not is_ok)


def test_a_repeated_value_still_races_with_another():
    body = """
      volatile local int shared[32];
      if (TX < 32) shared[TX] = 0;
      BARRIER();
      shared[TX % 32] = 0;
      if (TX >= 32) shared[TX - 32] = X[TX - 32];
      BARRIER();
      if (!GX) Y[TX] = TX < 32 ? shared[TX] : X[TX];"""
    assert "race: " in messages(check(body, "gfx1201"))
