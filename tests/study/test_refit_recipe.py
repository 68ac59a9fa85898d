"""A test result speaks for a refit only if that is made as the scored model was."""

from tests.studies import QUICK, command, refusal, small_cohort, write_inputs


def test_a_refit_under_another_transform_than_the_analysts_is_refused(tmp_path):
    broker, analysts = tmp_path / "broker", tmp_path / "analysts"
    inputs = write_inputs(tmp_path, *small_cohort())
    command("split", *inputs, "--out", broker)
    command("train", *inputs, "--split", broker / "split.csv", "--median-center", *QUICK, "--out", analysts)
    command("predict", "--out", analysts)
    command("score", "--predictions", analysts / "predictions.csv", "--out", broker)

    assert refusal("train", "--all-samples", "--out", broker).endswith("Give --median-center.")
    command("train", "--all-samples", "--median-center", "--out", broker)
