"""Runs window.toml, and checks what the openPMD project's own tools read against theory.

Usage: readers.py GUANACO FOLDER
"""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpmd_api as api
from numpy.testing import assert_allclose, assert_array_equal
from openpmd_validator.check_h5 import check_file
from openpmd_viewer import OpenPMDTimeSeries

C, E, M_E, M_P, EPS0 = 299792458.0, 1.602176634e-19, 9.1093837015e-31, 1.67262192369e-27, 8.8541878128e-12
DT, CELL = 6.6e-17, {"x": 1e-6, "y": 0.02e-6, "z": 1.5e-6}
OMEGA, SIGMA = 2 * np.pi * C / 0.8e-6, 3e-15 / np.sqrt(8 * np.log(2))
PEAK = 1e-4 * M_E * C * OMEGA / E
U = np.array([0.02, 0, -0.01])
V = C * U / np.sqrt(1 + U @ U)
BEAM, LAST = "p__beam", 330


def run(name, *settings, flags=()):
    out = Path(sys.argv[2], name)
    command = [sys.argv[1], "sim", Path(__file__).with_name("window.toml"), "--out", out, *flags]
    done = subprocess.run(command + [f"--set={s}" for s in settings], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    files = sorted((out / "openpmd").iterdir())
    assert files
    for file in files:
        errors, _ = check_file(str(file), False, True)
        assert errors == 0, file
    return out / "openpmd"


def pulse(y, t):
    """Ez, at the phase velocity of Yee's grid, which is c to 1e-4 here."""
    delay = t - (y - 0.4e-6) / C - 7.5 * SIGMA
    return PEAK * np.exp(-((delay / SIGMA) ** 2) / 4) * np.cos(OMEGA * delay)


def density(x, y, z, t):
    x, z = x - V[0] * t, z - V[2] * t
    return 1e10 * (2 + np.sin(2 * np.pi * x / 6e-6)) * (1 + y / 4e-6) * (2 + np.cos(2 * np.pi * z / 6e-6))


def load(series, component):
    values = component.load_chunk()
    series.flush()
    return values * component.unit_SI


def api_mesh(folder, step, name, axis=api.Record_Component.SCALAR):
    """Returns the values, their places by axis, and their time."""
    series = api.Series(str(folder / "data_%T.h5"), api.Access.read_only)
    iteration = series.iterations[step]
    mesh = iteration.meshes[name]
    values = load(series, mesh[axis])
    lines = [
        (offset + (np.arange(n) + shift) * spacing) * mesh.grid_unit_SI
        for offset, n, shift, spacing in zip(mesh.grid_global_offset, values.shape, mesh[axis].position, mesh.grid_spacing)
    ]
    places = dict(zip(mesh.axis_labels, np.meshgrid(*lines, indexing="ij")))
    return values, places, (iteration.time + mesh.time_offset) * iteration.time_unit_SI


def check_fields(folder):
    # Half a cell or half a step out of place would be an error of 0.08.
    ez, at, t = api_mesh(folder, LAST, "E", "z")
    assert ez.shape == (4, 200, 6)
    assert_allclose(at["y"].min(), np.floor(C * (LAST * DT - 16e-15) / CELL["y"]) * CELL["y"])
    assert_allclose([t, at["x"].min(), at["z"].min()], [LAST * DT, 0, CELL["z"] / 2])
    assert_allclose(ez / PEAK, pulse(at["y"], t) / PEAK, atol=0.02)
    bx, at, t = api_mesh(folder, LAST, "B", "x")
    assert_allclose(C * bx / PEAK, pulse(at["y"], t) / PEAK, atol=0.02)
    assert abs(ez).max() > 0.9 * PEAK

    for name, own in ("E", 0.5), ("B", 0):
        for axis in "xyz":
            _, at, _ = api_mesh(folder, 0, name, axis)
            assert_allclose([at[a].min() / CELL[a] for a in "xyz"], [own if a == axis else 0.5 - own for a in "xyz"])

    # The quadratic spline smooths a wave that is only a few cells long.
    n, at, t = api_mesh(folder, 110, BEAM + "_density")
    smooth = lambda cells: np.sinc(1 / cells) ** 3
    x, z = at["x"] - V[0] * t, at["z"] - V[2] * t
    want = 1e10 * (2 + smooth(6) * np.sin(2 * np.pi * x / 6e-6)) * (1 + at["y"] / 4e-6) * (2 + smooth(4) * np.cos(2 * np.pi * z / 6e-6))
    assert_allclose(n[:, 3:-3], want[:, 3:-3], rtol=0.005)
    assert_allclose(api_mesh(folder, 110, "chargeDensity")[0], E * n, rtol=1e-5)

    # A mean over 20 steps, during which the box moved with the pulse, and one during which it stood.
    mean, at, t = api_mesh(folder, LAST, "E_mean", "z")
    assert_allclose(t, (LAST - 9.5) * DT)
    assert_allclose(mean / PEAK, pulse(at["y"], t) / PEAK, atol=0.02)
    mean, at, t = api_mesh(folder, 220, "E_mean", "z")
    want = np.mean([pulse(at["y"], step * DT) for step in range(201, 221)], axis=0)
    assert_allclose(mean[:, 25:180] / PEAK, want[:, 25:180] / PEAK, atol=0.01)


def check_units(folder):
    series = api.Series(str(folder / "data_%T.h5"), api.Access.read_only)
    iteration = series.iterations[LAST]
    beam = iteration.particles[BEAM]
    for record, powers in [
        (iteration.meshes["E"], [1, 1, -3, -1]), (iteration.meshes["B"], [0, 1, -2, -1]), (iteration.meshes["chargeDensity"], [-3, 0, 1, 1]),
        (iteration.meshes[BEAM + "_density"], [-3, 0, 0, 0]), (beam["position"], [1, 0, 0, 0]), (beam["momentum"], [1, 1, -1, 0]),
        (beam["charge"], [0, 0, 1, 1]), (beam["mass"], [0, 1, 0, 0]),
    ]:
        assert record.unit_dimension == powers + [0, 0, 0]
    assert_allclose([beam["momentum"].time_offset, beam["position"].time_offset], [-DT / 2, 0])
    assert series.iterations[0].particles[BEAM]["momentum"].time_offset == 0
    assert_allclose(load(series, beam["momentum"]["x"]), U[0] * M_P * C, rtol=1e-4)
    assert iteration.particles["empty"]["weighting"].shape == [0]


def check_viewer(folder, backend):
    series = OpenPMDTimeSeries(str(folder), backend=backend)
    assert_array_equal(series.iterations, [0, 110, 220, LAST])
    assert_allclose(series.t, series.iterations * DT)
    for name, axis, unit in ("E", "z", PEAK), ("B", "x", PEAK / C):
        # With slice_across, the viewer would give the remaining axes the staggering of the first ones.
        values, info = series.get_field(name, axis, iteration=LAST)
        assert info.axes == {0: "z", 1: "y", 2: "x"}
        assert_allclose(values[2, :, 3] / unit, pulse(info.y, LAST * DT) / PEAK, atol=0.02)
    x, y, z, ux, uz, w, q, m = series.get_particle(["x", "y", "z", "ux", "uz", "w", "charge", "mass"], BEAM, iteration=110)
    assert_allclose([ux, uz], np.broadcast_to([[U[0]], [U[2]]], (2, 6 * 200 * 4 * 4)), rtol=1e-4)
    assert_allclose(w, density(x, y, z, 110 * DT) * np.prod(list(CELL.values())) / 4, rtol=1e-4)
    assert_allclose([q[0], m[0]], [E, M_P], rtol=1e-8)
    # The window's own particles lie in the middle of its cells, in the lab frame.
    (y,) = series.get_particle(["y"], BEAM, iteration=LAST)
    assert_allclose(np.unique(np.round(y / CELL["y"], 2)), info.y / CELL["y"], atol=0.011)


def check_energy(folder):
    with open(folder.parent / "energy.csv") as file:
        row = list(csv.DictReader(file))[-1]
    squares = sum((api_mesh(folder, LAST, "E", a)[0].astype(float) ** 2).sum() for a in "xyz")
    assert_allclose(EPS0 / 2 * squares * np.prod(list(CELL.values())), float(row["electric"]), rtol=1e-5)


def check_region(whole):
    part = run("part", *(f"output.openpmd.{s}" for s in ["lower=[1,30,2]", "upper=[6,181,3]", "stride=[2,7,1]", "particle_stride=3"]))
    cut = np.s_[2:3, 30:181:7, 1:6:2]
    for record in ("B", "x"), ("E_mean", "z"), (BEAM + "_density",):
        (got, at, _), (want, everywhere, _) = api_mesh(part, LAST, *record), api_mesh(whole, LAST, *record)
        assert_allclose(got, want[cut], rtol=1e-6)
        for axis in "xyz":
            assert_allclose(at[axis], everywhere[axis][cut])
    x, y, z, w = OpenPMDTimeSeries(str(part)).get_particle(["x", "y", "z", "w"], BEAM, iteration=0)
    assert x.min() > 1e-6 and 0.6e-6 < y.min() and y.max() < 3.62e-6 and 3e-6 < z.min() and z.max() < 4.5e-6
    assert_allclose(len(w), 5 * 151 * 4 / 3, rtol=0.1)
    assert_allclose(w, 3 * density(x, y, z, 0) * np.prod(list(CELL.values())) / 4, rtol=1e-4)


def check_restart(whole):
    run("restarted", flags=["-s", "322"])  # within the last file's mean
    restarted = run("restarted", flags=["--restart"])
    for record in ("E", "z"), ("E_mean", "z"), ("chargeDensity_mean",):
        (got, at, t), (want, where, when) = api_mesh(restarted, LAST, *record), api_mesh(whole, LAST, *record)
        assert_array_equal(got, want)
        assert_array_equal(at["y"], where["y"])
        assert t == when


def check_ranks(whole):
    """A restart on other ranks, within the last file's mean."""
    run("ranks", flags=["-s", "322", "-d", "1", "2", "1"])
    folder = run("ranks", flags=["--restart", "-d", "1", "3", "1"])
    check_fields(folder)
    check_energy(folder)
    (y,) = OpenPMDTimeSeries(str(folder)).get_particle(["y"], BEAM, iteration=LAST)
    assert_allclose(np.sort(y), np.sort(OpenPMDTimeSeries(str(whole)).get_particle(["y"], BEAM, iteration=LAST)[0]))


def check_fewer_axes():
    plane = run(
        "plane", "grid.cells=[6,200]", "grid.cell_size=[1e-6,0.02e-6]", 'grid.boundary=["periodic","absorbing"]',
        "numerics.precision=float64", "species.0.per_cell=1", "species.0.density=1e10",
    )
    line = run(
        "line", "grid.cells=[200]", "grid.cell_size=0.02e-6", "grid.boundary=absorbing",
        "laser.direction=+x", "window.direction=+x", "species=[]",
    )
    for folder, axis, kind in (plane, "y", np.float64), (line, "x", np.float32):
        ez, at, t = api_mesh(folder, LAST, "E", "z")
        assert ez.dtype == kind
        assert_allclose(ez / PEAK, pulse(at[axis], t) / PEAK, atol=0.02)
        values, info = OpenPMDTimeSeries(str(folder)).get_field("E", "z", iteration=LAST)
        assert_array_equal(values, ez)
        assert_allclose(getattr(info, axis), np.unique(at[axis]))


whole = run("whole")
check_fields(whole)
check_units(whole)
check_viewer(whole, "openpmd-api")
check_viewer(whole, "h5py")
check_energy(whole)
check_region(whole)
check_restart(whole)
check_ranks(whole)
check_fewer_axes()
print("the validator finds no error, and both readers agree with theory")
