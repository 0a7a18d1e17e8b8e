"""Short seeded fault runs. scripts/faults makes the long ones."""

import pytest

from faults import campaign, decks, job_faults, kafka_faults, outage_faults
from faults.rig import Plan, Rig

SEED = 1


def assert_promises_kept(rig, hand):
    verdict = campaign.run(rig, hand, patience_s=120)
    assert not verdict.breaches, "\n".join(verdict.examples)
    assert verdict.figures["acknowledged"] >= rig.plan.jobs


def test_sqlite_keeps_its_promises_through_every_fault(errand):
    plan = Plan(jobs=20000, long_ms=2000, failing_keys=500, outage_s=1)
    assert_promises_kept(Rig(errand, plan, SEED), decks.deal("sqlite", 30, SEED))


@pytest.mark.once
def test_kafka_keeps_its_promises_through_faults(private_broker, make_errand):
    # Losing a leader needs three nodes, and burying a crashing job several sessions' time.
    slow = (kafka_faults.leader_loss, job_faults.crash_job)
    # docs/faults.md lists what Kafka mode does not survive: these, and faults that overlap.
    beyond_it = (job_faults.long_jobs, outage_faults.failing_downstream)
    hand = [fault for fault in decks.deal("kafka", 0, SEED) if fault not in slow + beyond_it]
    broker = private_broker()
    plan = Plan(jobs=10000, outage_s=1, at_once=1)
    assert_promises_kept(Rig(make_errand("kafka", broker.address), plan, SEED, broker), hand)
