import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "a.json", "--kernls", "1"], "unknown option '--kernls'; did you mean '--kernels'?"),
        (["sweep", "a.yaml", "--jbos=2"], "unknown option '--jbos'; did you mean '--jobs'?"),
        (["report"], "the following arguments are required: RESULTS (see `warpglass report --help`)"),
        (["report", "a.json"], "a.json: No such file or directory"),
    ],
)
def test_python_subcommands_give_one_plain_message(warpglass, tmp_path, arguments, message):
    assert warpglass(*arguments, status=2, cwd=tmp_path).stderr == f"warpglass: {message}\n"
