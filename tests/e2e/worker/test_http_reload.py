"""The HTTP service goes by the config as it was last loaded."""

import signal

from support import wait_until
from support.api import Api

HANDLERS = {"q": {"command": ["cat"]}}


def test_a_reload_changes_the_token_and_the_schedules(errand, mode):
    errand.configure(handlers=HANDLERS, http={"token": "the-first-token"})
    api = Api(errand, token=None)

    def reload_and_lose(token, **sections):
        api.token = token
        api.get("/v1/activity")
        errand.configure(handlers=HANDLERS, **sections)
        api.worker.signal(signal.SIGHUP)
        wait_until(lambda: api.request("GET", "/v1/activity").status == 401, "the token to lapse")

    yearly = {"yearly": {"cron": "0 3 1 1 *", "queue": "q"}}
    reload_and_lose("the-first-token", http={"token": "the-second-token"}, schedules=yearly)
    api.token = "the-second-token"
    wait_until(lambda: api.get("/v1/activity")["schedules"], "the schedule to be listed")

    reload_and_lose("the-second-token")
    api.token = api.worker.wait_for_log(r"the token is (\S+)\n")[1]
    assert api.call("q", "x")["result"] == "x"


def test_a_token_from_the_environment_outlasts_a_reload(errand):
    errand.configure(handlers=HANDLERS)
    api = Api(errand)
    errand.configure(handlers=HANDLERS, schedules={"daily": {"every": "1d", "queue": "q"}})
    api.worker.signal(signal.SIGHUP)
    wait_until(lambda: api.get("/v1/activity")["schedules"], "the schedule to be listed")
