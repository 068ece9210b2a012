from tests.pipeline.samples import analysed, home, samples  # noqa: F401
