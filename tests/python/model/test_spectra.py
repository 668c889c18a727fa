"""Attenuation against NIST's tables, the tube model, and spectrum files."""

import pickle

import numpy as np
import pytest
import voxcl
from voxcl import Spectrum, attenuation


@pytest.mark.parametrize(
    ("material", "energy", "cm2_per_g", "density"),
    [
        ("water", 60, 0.2059, 1),
        ("Water, Liquid", 20, 0.8096, 1),
        ("H2O", 100, 0.1707, 1),
        ("Al", 60, 0.2778, 2.699),
        ("copper", 100, 0.4584, 8.96),
        ("LEAD", 100, 5.549, 11.35),
        (" Air", 60, 0.1875, 0.001205),
        ("pmma", 60, 0.1924, 1.19),
    ],
)
def test_attenuation_is_nists(material, energy, cm2_per_g, density):
    assert attenuation(material, energy) == pytest.approx(cm2_per_g * density / 10, rel=0.005)
    assert attenuation(material, energy, 2) == pytest.approx(cm2_per_g / 5, rel=0.005)


def test_tissues_are_in_their_usual_order():
    assert round(attenuation("water", 60), 4) == 0.0206
    names = ["air", "adipose", "water", "muscle", "blood", "bone"]
    values = [attenuation(name, 60) for name in names]
    assert values == sorted(values)
    for name in "lung", "Soft_Tissue", "brain (icrp)":
        assert attenuation(name, 60, 1) == pytest.approx(0.0206, rel=0.03)
    below, above = attenuation("iodine", [33.1, 33.3])
    assert above > 5 * below


def test_a_formula_weighs_its_elements_by_mass():
    masses = {"Ca": 10 * 40.078, "P": 6 * 30.974, "O": 26 * 15.999, "H": 2 * 1.008}
    energies = np.array([[20, 50], [80, 500]]).T
    parts = sum(mass * attenuation(symbol, energies, 3) for symbol, mass in masses.items())
    for formula in "Ca10(PO4)6(OH)2", "Ca5((PO2O2)1.5)2OH", "Ca1P0.6O2.6H0.2":
        assert attenuation(formula, energies, 3) == pytest.approx(
            parts / sum(masses.values()), 1e-3
        )
    for typed, meant in ("c5h8o2", "C5H8O2"), ("al", "Al"), ("FE", "Fe"), ("h2o", "water"):
        assert attenuation(typed, 40, 1) == attenuation(meant, 40, 1)


@pytest.mark.parametrize(
    "name", ["", "chip", "CU", "co", "sio2", "C02", "Xx", "H2O)", "(H2O", "()", "Es", "H" * 999]
)
def test_an_unknown_or_ambiguous_material_is_refused(name):
    with pytest.raises(voxcl.ArgumentError, match="unknown material"):
        attenuation(name, 60, 1)


def test_wrong_arguments():
    for make, cause in [
        (lambda: attenuation("H20", 60, 1), "letter O"),
        (lambda: attenuation("rubber", 60), '"Rubber, Natural"'),
        (lambda: attenuation("CaCO3", 60), "no usual density"),
        (lambda: attenuation("water", 801), "801 keV"),
        (lambda: attenuation("water", 60, 0), "above 0"),
        (lambda: Spectrum([20, 30], [1]), "one length"),
        (lambda: Spectrum([]), "not 0"),
        (lambda: Spectrum(60, 0), "no photons"),
        (lambda: Spectrum.tube(120000), "kilovolts"),
        (lambda: Spectrum.tube(50, {"Al": -1}), "0 or more"),
        (lambda: Spectrum.tube(50, {"Pb": 1000}), "no photon passes"),
    ]:
        with pytest.raises(voxcl.ArgumentError, match=cause):
            make()


def test_a_tube_follows_kramers_and_hardens_behind_filters():
    bare, filtered = Spectrum.tube(80, {}), Spectrum.tube(80, {"Al": 2.5, "copper": 0.1})
    assert bare.energies.tolist() == list(range(1, 80))
    assert np.ptp(bare.photons * bare.energies / (80 - bare.energies)) < 1e-15
    at = filtered.energies
    wanted = (80 - at) / at * np.exp(-2.5 * attenuation("Al", at) - 0.1 * attenuation("Cu", at))
    assert filtered.photons == pytest.approx(wanted / wanted.sum(), rel=1e-9)
    assert bare.mean_energy < Spectrum.tube(80).mean_energy < filtered.mean_energy


def assert_same(spectrum, other):
    assert spectrum.energies.tolist() == other.energies.tolist()
    assert spectrum.photons.tolist() == other.photons.tolist()


def test_the_command_files_and_pickles_are_exact(command, tmp_path):
    command("spectrum", "a.csv")
    assert_same(voxcl.read_spectrum(tmp_path / "a.csv"), Spectrum.tube())
    command("spectrum", "a.csv", "--kvp", 90.5, "--filter", "Al:1", "--filter", "Water, Liquid:20")
    tube = Spectrum.tube(90.5, {"Al": 1, "water": 20})
    assert_same(voxcl.read_spectrum(tmp_path / "a.csv"), tube)
    assert_same(pickle.loads(pickle.dumps(tube)), tube)
    tube.write(tmp_path / "b.csv")
    assert (np.loadtxt(tmp_path / "b.csv", delimiter=",", skiprows=1)[:, 1] == tube.photons).all()
    assert "Al:2.5" in command("spectrum", "c.csv", "--filter", "Al", status=2).stderr
    assert "image's name" in command("spectrum", "a.nii", "--kvp", 80, status=1).stderr
    assert "unknown" in command("spectrum", "c.csv", "--filter", "Alu:1", status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "0 0\n20.5 1500\n40 0.25",
        "\ufeffEnergy (keV),Photons\r\n0,0\r\n20.5,1500\r\n40,0.25\r\n,\r\n",
        "Énergie;Photons\r\n0;0\r\n20,5;1,5E+03\r\n40;0,25\r\n",
        '"keV","N"\n"0","0"\n"20,5",1500\n40,"0,25"\n',
        "# tube\r0\t0\r\r20,5\t1500\r40\t0,250\r",
        " 0 , 0\n 20.5,  1500  # peak\n40,\t.25\n\n",
        "0 0\n20,5 1500\n40 0,25\n",
        "120 kVp tube\nkVp,120\n\nkeV,N\n0,0\n20.5,1500\n40,0.25\n",
        "Case 7\n0,0\n#10,99\n#kVp 120\n######\n20.5,1500\n40,0.25\n",
        "Tube at 120 kVp\n0 0\n20.5 1500\n40 0.25",
        "Photons,Energy (keV)\n0,0\n1500,20.5\n0.25,40\n",
        "E;Energy fluence\n0;0\n20.5;1500\n40;0.25\n",
        'keV,N,note\n0,0,\n20.5,1500,"K edge; 2,5 mm"\n40,0.25,to check\n',
        ";0;0;\n;20.5;1500;\n;40;0.25;\n",
    ],
)
def test_a_file_as_a_spreadsheet_saves_it(tmp_path, text):
    (tmp_path / "s.csv").write_bytes(text.encode())
    assert_same(voxcl.read_spectrum(tmp_path / "s.csv"), Spectrum([0, 20.5, 40], [0, 1500, 0.25]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"keV,N\n", "0 line"),
        (b"20,5,0,3\n30,5,0,4\n", "decimal commas"),
        (b"20,1\n30,0,4\n", "line 2 has 3"),
        (b"20,1\n30,\n", "line 2 has 1"),
        (b"20\t900\n30\t1,234\n", "line 2: a comma .* thousands"),
        (b"20;900\n30;1.234\n", "line 2: a point .* thousands"),
        (b"20.5;900\n30;1,25\n", "one decimal mark"),
        (b"20 1\n30 n/a\n", 'line 2: "n/a"'),
        (b"20,1\n#N/A,2\n40,1\n", 'line 2: "#N/A"'),
        (b"keV;N\n#WERT!;2\n40;1\n", 'line 2: "#WERT!"'),
        (b"20\t1\n#NV\t#NV\n40\t1\n", 'line 2: "#NV"'),
        (b"20,1\n####,2\n40,1\n", 'line 2: "####"'),
        (b"20 1\n#DIV/0! 2\n", 'line 2: "#DIV/0!"'),
        (b"keV,N\ntwenty,1\n30,1\n", "line 2: .* has values and text"),
        (b"twenty 1\n30 1\n", "line 1: .* has values and text"),
        (b"keV,N\nn/a,n/a\n30,1\n", "line 2: .* has values and text"),
        (b"20,some\n30,1\n", 'line 1: "some"'),
        (b"20,1\ntotal,1\n", 'line 2: "total"'),
        (b"20 1\n30 -1\n", "0 or more"),
        (b"20000 1\n30000 1\n", "not eV"),
        (b"0.2 1\n0.3 1\n", "not MeV"),
        (b"E (MeV),N\n2,1\n6,1\n", "MeV"),
        (b"1 20\n9 30\n2 40\n", "not in order"),
        ("20\t1\n".encode("utf-16"), "UTF-16"),
        (b"PK\3\4\0\0", "workbook"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "s.csv").write_bytes(text)
    with pytest.raises(voxcl.FormatError, match=f"s.csv: .*{cause}"):
        voxcl.read_spectrum(tmp_path / "s.csv")


def test_with_no_flags_a_file_is_described_and_kept(command, tmp_path):
    (tmp_path / "s.csv").write_text("20,1\n60,3\n")
    assert "50 keV" in command("spectrum", "s.csv").stdout
    assert (tmp_path / "s.csv").read_text() == "20,1\n60,3\n"
