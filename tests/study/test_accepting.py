import tomllib

from tests.studies import command, small_cohort, write_inputs


def test_accepted_codes_add_up_until_they_are_cleared(tmp_path):
    inputs, out = write_inputs(tmp_path, *small_cohort(24, 10)), tmp_path / "study"

    def kept_after(codes):
        command("check", *inputs, "--accept", codes, "--out", out, "--force")
        return tomllib.loads((out / "study.toml").read_text()).get("accept")

    assert kept_after("near_duplicates") == ["near_duplicates"]
    assert kept_after("repeated_patients,near_duplicates") == ["near_duplicates", "repeated_patients"]
    assert kept_after("") is None
