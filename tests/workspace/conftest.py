from tests.ui.conftest import no_job_outlives_its_test  # noqa: F401
