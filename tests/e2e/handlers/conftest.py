import pytest

from support.endpoint import Endpoint


@pytest.fixture
def server(errand):
    """An Endpoint that has started."""
    errand.env["no_proxy"] = "*"
    endpoint = Endpoint()
    endpoint.start()
    yield endpoint
    endpoint.stop()


@pytest.fixture
def run_one(errand):
    """Gives one job to the handler "h", and returns the job as it ended."""

    def run(handler, payload=b"x", *options):
        errand.configure(handlers={"h": {"max-attempts": 1, **handler}})
        job_id = errand.submit("h", payload, *options)
        errand.drain()
        return errand.worker("show", job_id, "--json").json()

    return run


@pytest.fixture
def results(errand):
    """Gives the lines to the handler "h" in memory mode, and returns their results."""

    def run(handler, payloads):
        errand.configure(mode="memory", handlers={"h": handler})
        text = "".join(f"{payload}\n" for payload in payloads)
        return errand.producer("h", "--from", errand.write("in.txt", text), "--wait").stdout.split()

    return run
