"""Clusters of the tests' own, which restart, lose nodes and ask for credentials."""

import threading

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ResourcePatternType,
    ResourceType,
)

from support import wait_until
from support.api import Api
from support.scripted import Topics, assert_keys_kept_order, configure, runs, wait_for_runs


def test_work_resumes_after_each_restart_of_the_broker(private_broker, make_errand):
    broker = private_broker()
    errand = make_errand("kafka", broker.address)
    configure(errand, backoff={"initial": "1ms", "max": "1ms"})
    api = Api(errand)
    ids = []
    for halt in (broker.stop, broker.kill):
        ids += errand.submit_many("work", ["nap 20", "fail 1"] * 200)
        halt()
        wait_until(lambda: api.request("GET", "/readyz").status == 503, "the worker to be unready")
        broker.start()
        wait_until(lambda: api.request("GET", "/readyz").status == 200, "the worker to be ready")
        errand.wait_for("work", ready=0, running=0, delayed=0)
    finished = {run.id for run in runs(errand) if run.payload != "fail 1" or run.attempt == 2}
    assert finished == set(ids)


@pytest.mark.once
def test_no_acknowledged_job_is_lost_with_a_leader(private_broker, make_errand):
    broker = private_broker(nodes=3, properties={"broker.session.timeout.ms": 3000})
    errand = make_errand("kafka", broker.address)
    configure(errand, partitions=3)
    errand.start_worker().wait_for_log("takes on")
    topics = Topics(errand)
    topic = f"{errand.prefix}work"
    partition = topics.admin.list_topics(topic, timeout=30).topics[topic].partitions[0]
    assert len(partition.replicas) == 3
    assert topics.config("work")["min.insync.replicas"] == "2"

    producer = errand.start_producer("work", "--from", "-", "--key-field", "key", input=None)
    enough = threading.Event()

    def feed():
        while not enough.wait(0.02):
            producer.popen.stdin.write(b"".join(b'{"key": %d}\n' % key for key in range(12)))
            producer.popen.stdin.flush()
        producer.popen.stdin.close()

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        wait_for_runs(errand, 500)
        broker.kill(partition.leader)
        acknowledged = len(producer.stdout.split())
        wait_until(lambda: len(producer.stdout.split()) > acknowledged + 1000, "a new leader")
    finally:
        enough.set()
        feeder.join()
    assert producer.wait() == 0
    ids = set(producer.stdout.split())
    wait_until(lambda: {run.id for run in runs(errand)} == ids, "every job to run")
    assert_keys_kept_order(runs(errand))


def limit_commits(errand, size):
    entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
    topic = ConfigResource(ResourceType.TOPIC, "__consumer_offsets", incremental_configs=[entry])
    admin = Topics(errand).admin
    admin.incremental_alter_configs([topic])[topic].result()


@pytest.mark.once
def test_a_worker_whose_last_commit_is_refused_leaves_its_position(private_broker, make_errand):
    errand = make_errand("kafka", private_broker().address)
    configure(errand, partitions=1, properties={"session.timeout.ms": 6000})
    worker = errand.start_worker()
    errand.submit("work", "hang")
    errand.wait_for("work", running=1)
    limit_commits(errand, 1)
    worker.wait_for_log("cannot commit yet")
    errand.write("go", "")
    assert worker.stop() == 0
    assert errand.status()["work"]["done"] == 0

    limit_commits(errand, 1000000)
    errand.submit("work", "next")
    errand.drain()
    assert [run.payload for run in runs(errand)] == ["hang", "next"]


def forbid_creating_topics(errand, user):
    admin = Topics(errand).admin
    resources = [(ResourceType.TOPIC, "*"), (ResourceType.BROKER, "kafka-cluster")]
    rights = [
        (AclOperation.ALL, AclPermissionType.ALLOW),
        (AclOperation.CREATE, AclPermissionType.DENY),
    ]
    bindings = [
        AclBinding(*resource, ResourcePatternType.LITERAL, f"User:{user}", "*", *right)
        for resource in resources
        for right in rights
    ]
    for creation in admin.create_acls(bindings).values():
        creation.result()


def test_tls_sasl_and_a_user_who_may_not_create_topics(private_broker, make_errand):
    authorizer = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:ANONYMOUS",
    }
    broker = private_broker(secure=True, properties=authorizer)
    tls = {"security.protocol": "ssl", "ssl.ca.location": broker.ca}
    plain = {
        **tls,
        "security.protocol": "sasl_ssl",
        "sasl.mechanism": "PLAIN",
        "sasl.username": broker.user,
        "sasl.password": broker.password,
        "debug": "conf,security",
    }

    def connect(properties):
        errand = make_errand("kafka", broker.listener(properties["security.protocol"]))
        configure(errand, partitions=1, properties=properties)
        return errand

    for errand in (connect(tls), connect(plain)):
        job = errand.submit("work", "secret mission")
        log = errand.drain("--log-level", "debug").stderr
        assert [run.id for run in runs(errand)] == [job]
        assert broker.password not in log

    untrusted = connect({"security.protocol": "ssl"}).producer("work", "x", expect=1)
    assert "certificate verify failed" in untrusted.stderr
    impostor = connect({**plain, "sasl.password": "a-wrong-guess"}).producer("work", "x", expect=1)
    assert "Authentication failed" in impostor.stderr
    assert "a-wrong-guess" not in impostor.stderr

    scram = connect({**plain, "sasl.mechanism": "SCRAM-SHA-512"}).producer("work", "x", expect=None)
    if scram.returncode:
        assert "needs librdkafka 2.6.1" in scram.stderr
    else:
        assert scram.stdout == "work-0-0\n"

    forbid_creating_topics(make_errand("kafka", broker.address), broker.user)
    errand = connect(plain)
    refusal = errand.drain(expect=1).stderr
    for topic in ("work", "_ready.work", "_delay.work", "_dead.work", "_results.work", "_registry"):
        assert f"{errand.prefix}{topic} (partitions=" in refusal
    assert "retention.ms=-1" in errand.producer("work", "x", expect=1).stderr
