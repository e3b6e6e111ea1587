# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What an operator sees and does with devlink, rdma and the kernel's log."""
import json
import os
from pathlib import Path

import pytest

import card
from card import said
from labkit.testing import eventually
from support import lab
from support.process import Background, run
from support.rdma import EventWatch, run_kernel_case

pytestmark = pytest.mark.hermon
slow = pytest.mark.slow

SQ_DRAINED, QP_FATAL, NO_SUCH_QP = 0x03, 0x05, 1


def handle(port):
    return f"pci/{port.pci.name}"


def ask(*words):
    return json.loads(run(words[0], "-j", *words[1:]))


def health(port, verb, reporter="fw"):
    return ask("devlink", "health", *verb.split(), handle(port), "reporter", reporter)


def reporter_state(port):
    [[state]] = health(port, "show")["health"].values()
    return state


@pytest.mark.smoke
def test_versions(b):
    info = ask("devlink", "dev", "info", handle(b))["info"][handle(b)]
    assert info["driver"] == "hermon"
    assert info["versions"]["running"] == {
        "fw": (b.device_path / "fw_ver").read_text().strip(),
        "fw.psid": (b.device_path / "board_id").read_text().strip()}


@pytest.mark.smoke
def test_use_of_tables(b):
    def tables():
        listed = ask("devlink", "resource", "show", handle(b))["resources"][handle(b)]
        return {table["name"]: table for table in listed}

    before = tables()
    with EventWatch(b):
        during = tables()
    grown = {name: during[name]["occ"] - before[name]["occ"] for name in before}
    assert grown["qps"] == grown["srqs"] == grown["doorbell_pages"] == 1
    assert grown["cqs"] >= 1 and grown["translations"] >= 3
    # Neither IPoIB's numbers nor the kernel's sixteenth of the rest are advertised.
    ordinary = before["qps"]["size"] - 256
    assert ordinary - ordinary // 16 == int(b.devinfo()["max_qp"])
    eventually(lambda: tables() == before, "the counts to return")


@pytest.mark.smoke
def test_driver_detail_of_objects(b):
    def details(kind):
        listed = ask("rdma", "-dd", "resource", "show", kind)
        return [entry for entry in listed if entry["ifname"] == b.device]

    with EventWatch(b) as watch:
        assert watch.numbers["qp"] in [qp["drv_hw_qpn"] for qp in details("qp")]
        assert watch.numbers["cq"] in [cq["drv_hw_cqn"] for cq in details("cq")]
        if lab.KERNEL != "6.1":
            assert watch.numbers["srq"] in [srq["drv_hw_srqn"] for srq in details("srq")]
    with Background("ibv_rc_pingpong", "-d", b.device, "-s", 4096):
        [region] = eventually(lambda: [mr for mr in details("mr") if mr.get("pid")], "a region")
        assert (region["drv_translations"], region["drv_page_shift"]) == (1, 12)


@pytest.mark.smoke
def test_statistic_counts_events_by_class(b):
    def counted():
        [link] = ask("rdma", "statistic", "show", "link", f"{b.device}/1")
        return [link[f"event_{name}"] for name in ("class_queue", "class_error", "stale")]

    queue, error, stale = counted()
    for event in SQ_DRAINED, SQ_DRAINED, QP_FATAL:
        b.adapter.inject(event, 0, NO_SUCH_QP)
    eventually(lambda: counted() == [queue + 2, error + 1, stale + 3], "the counters")


def test_an_error_names_its_owner_and_cause(a, b, kernel_log, tmp_path):
    run_kernel_case(a, b, "past_the_end")
    said(kernel_log,
         r"remote access error \(syndrome 0x13.*cause: a wrong or stale .*; owner kverbs")
    program = tmp_path / "two\nlines"
    program.symlink_to(lab.PROGRAMS / "event-watch")
    with Background(program, b) as watch:
        number = int(dict(word.split("=") for word in watch.line().split())["qp"])
        b.adapter.inject(QP_FATAL, 0, number)
        said(kernel_log, rf"QP {number:#08x}: fatal .*; owner two\\nlines\[{watch.process.pid}\]$")


@pytest.mark.smoke
@pytest.mark.sample
def test_selftest(b):
    results = health(b, "diagnose", "selftest")
    vectors = {name for name in results if name.startswith("vector_")}
    assert len(vectors) == int(b.devinfo()["num_comp_vectors"])
    assert results.pop("loopback_2") == "inconclusive: the port is not ACTIVE"
    assert results == dict.fromkeys({"commands", "events", "loopback_1", *vectors}, "passed")


@slow
def test_selftest_notices_missing_interrupts(a, b):
    with b.adapter.setting("lose-interrupts", 1000000):
        results = health(b, "diagnose", "selftest")
    for name in "commands", "events", "vector_0":
        assert results[name] == "failed: no interrupt came"
    card.works_again(a, b)


@pytest.mark.smoke
def test_reload(a, b, kernel_log):
    name = b.device
    with b.adapter.growth() as grown:
        run("devlink", "dev", "reload", handle(b))
    assert grown["resets"] == 1 and b.device == name
    assert 1 <= len(kernel_log.lines(b.pci.name)) <= 3
    card.works_again(a, b)


def test_qp_numbers_differ_after_a_restart(a, b):
    """A peer would reject a connection from a number that it remembers."""
    def first_number():
        run("devlink", "dev", "reload", handle(b))
        with EventWatch(b) as watch:
            return watch.numbers["qp"]

    assert first_number() != first_number()
    card.works_again(a, b)


def fail_and_stay_down(port):
    def set_automatic(value):
        run("devlink", "health", "set", handle(port), "reporter", "fw", "auto_recover", value)

    set_automatic("false")
    port.adapter.control("fatal", 0x05001234)
    eventually(lambda: reporter_state(port)["state"] == "error", "the report", card.TIMEOUT)
    eventually(lambda: health(port, "diagnose")["state"] == "off", "the way down", card.TIMEOUT)
    set_automatic("true")


@slow
def test_recovery_left_to_the_operator(a, b):
    before = reporter_state(b)
    assert before["state"] == "healthy"
    assert len(health(b, "diagnose")["QUERY_DEV_CAP"]) == 512
    run("devlink", "health", "dump", "clear", handle(b), "reporter", "fw")
    fail_and_stay_down(b)
    assert not list(b.pci.glob("infiniband/*"))
    diagnosis, dump = health(b, "diagnose"), health(b, "dump show")
    assert diagnosis["state"] == "off"
    assert dump["last_failure"] == diagnosis["last_failure"]
    assert dump["last_failure"] == "the firmware reports a parity error"
    assert dump["error_buffer"].startswith("05001234 ")

    run("devlink", "health", "recover", handle(b), "reporter", "fw")
    after = reporter_state(b)
    assert (after["state"], after["error"]) == ("healthy", before["error"] + 1)
    card.works_again(a, b)


@slow
def test_unbind_overtakes_a_recovery(b, kernel_log, unbound):
    """A failure on the way down must not start the adapter behind the driver's back."""
    card.bind(b)
    fail_and_stay_down(b)
    b.adapter.control("delay-command", "INIT_HCA", 3000)
    with Background("devlink", "health", "recover", handle(b), "reporter", "fw") as recovery:
        eventually(lambda: not b.adapter.get("faults-armed"), "the start to be under way")
        b.adapter.control("fail-command", "CLOSE_HCA", 1)
        card.unbind(b)
        recovery.finish()
    said(kernel_log, "refused CLOSE_HCA")
    said(kernel_log, card.STARTED, times=2)
    b.adapter.control("check-idle")


@slow
def test_a_held_flash_is_waited_out(b, kernel_log, unbound):
    b.adapter.control("hold-semaphore", 12000)
    card.bind(b)
    said(kernel_log, "waiting for a firmware tool")


@slow
def test_no_reset_without_the_flash(b, kernel_log, short_timeout, unbound):
    b.adapter.control("hold-semaphore", 14000)
    with b.adapter.growth() as grown, pytest.raises(OSError):
        card.bind(b)
    said(kernel_log, "a firmware tool has held the flash for 10 seconds")
    assert grown["resets"] == 0


@slow
def test_only_named_cards_are_claimed(a, b, kernel_log):
    [stranger, *_] = sorted(Path("/sys/bus/pci/devices").iterdir())
    lab.unload_driver()
    try:
        for function in b.pci, stranger:
            (function / "driver_override").write_text("hermon")
        run("modprobe", "hermon", "claim=0")
        assert os.listdir(b.pci / "infiniband") and not card.is_bound(a)
        said(kernel_log, f"{stranger.name}: this is no function")
    finally:
        for function in b.pci, stranger:
            (function / "driver_override").write_text("\n")
        lab.unload_driver()
        lab.load_driver()
        run("lab-sm", "start")
