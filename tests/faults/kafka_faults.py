"""Faults of the Kafka cluster, and of the way to it."""

import asyncio

from confluent_kafka.admin import AdminClient

from faults.rig import Rig


async def cut_connection(rig: Rig) -> None:
    victim = rig.crew.pick(rig.random)
    if rig.random.random() < 1 / 3:
        victim = rig.submit("plugin", rig.mix(5000)).producer
    with rig.noted("cut-connection", victim.pid), rig.saboteur.turned("cut_pid", victim.pid):
        await rig.submit_meanwhile(8)


async def rebalance_storm(rig: Rig) -> None:
    with rig.noted("rebalance-storm"):
        guests = []
        for _ in range(6):
            guests.append(rig.crew.start())
            await rig.submit_meanwhile(0.7)
            rig.crew.dismiss(rig.random.choice(guests))
        for guest in guests:
            rig.crew.dismiss(guest)
        await rig.until(lambda: not any(guest.running for guest in guests))


async def broker_restart(rig: Rig) -> None:
    assert rig.broker
    node = rig.random.randint(1, rig.broker.address.count(",") + 1)
    with rig.noted("broker-restart"):
        await asyncio.to_thread(rig.broker.stop, node)
        await rig.submit_meanwhile(1)
        await asyncio.to_thread(rig.broker.start, node)


async def leader_loss(rig: Rig) -> None:
    assert rig.broker
    admin = AdminClient({"bootstrap.servers": rig.broker.address, "log_level": 0})
    topic = f"{rig.errand.prefix}plugin"
    metadata = await asyncio.to_thread(admin.list_topics, topic, timeout=60)
    leaders = [partition.leader for partition in metadata.topics[topic].partitions.values()]
    node = rig.random.choice([leader for leader in leaders if leader > 0])
    with rig.noted("leader-loss"):
        await asyncio.to_thread(rig.broker.kill, node)
        await rig.submit_meanwhile(3)
        await asyncio.to_thread(rig.broker.start, node)
