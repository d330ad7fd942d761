"""`benchmarks/kernel_diff.py`, which compares the kernels that two trees generate."""

import shutil

from benchmarks import kernel_diff


def test_a_changed_helper_shows_in_the_programs_that_use_it(tmp_path):
    for folder in ("clarray", "kernels"):
        shutil.copytree(kernel_diff.ROOT / folder, tmp_path / folder)
    for file in (tmp_path / "kernels").glob("*.cl"):
        file.write_text(file.read_text().replace("return ", "return /* changed */ "))
    arguments = ["h100", "256", "add", "slope"]
    old, new = (kernel_diff.dump(tree, arguments) for tree in (kernel_diff.ROOT, tmp_path))
    assert old["add"]["launches"] == 1
    assert "float4" in old["add"]["sources"][0]
    added = [line for line in kernel_diff.diff_lines(old, new) if line.startswith("+")]
    assert added[0] == "+++ b/slope"
    assert any("/* changed */" in line for line in added[1:])
    assert list(kernel_diff.count_lines(old, new))[-1] == "1 of 2 programs changed."
