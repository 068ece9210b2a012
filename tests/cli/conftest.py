from tests.batch.samples import analysed, home, samples  # noqa: F401
