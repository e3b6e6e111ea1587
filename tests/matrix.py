# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The jobs that tests/run runs, in order. runner/jobs.py describes a job's fields.

The quick ones are `make test`, and must stay within 15 minutes on two cores.
"""
import re
from typing import NamedTuple

from labkit import ARM_KERNEL, STOCK_KERNELS
from labkit.cache import guest_entries
from runner.jobs import Format, Job, Lane, Tier

QUICK, FULL, NAMED = Tier.QUICK, Tier.FULL, Tier.NAMED
HOST, GUEST = Lane.HOST, Lane.GUEST
JUNIT, TAP, CHECK = Format.JUNIT, Format.TAP, Format.CHECK

FAULTS = "tests/guest/faults"
STRESS = "tests/guest/stress"
PAIR = "tests/guest/clients/pair"
ETHERNET = "--model port1=eth --model link-delay=20 --cpus 4"
# mlx4 needs the first for ethtool's rules and VXLAN offload, and both for flows.
MLX4_RULES = "--append mlx4_core.log_num_mgm_entry_size=-1 --model port2=eth"
SELFTESTS = "tests/guest/ethernet/test_selftests.py"
TOOLS = "tests/guest/test_firmware_tools.py"
OFFLOAD = "tests/guest/test_ipoib_offload.py"
FABRIC = "tests/guest/fabric"
SRIOV = "tests/guest/sriov"
CMOCKA = "env CMOCKA_MESSAGE_OUTPUT=TAP"
# With the usual 2,048 management buffers, most of a probe would go on mapping those.
DEBUG_KERNEL = "--kernel debug --append ib_core.recv_queue_size=64"
DEBUG_MACHINE = f"{DEBUG_KERNEL} --iommu --memory 4G"

JOBS: list[Job] = []


def job(tier: Tier, lane: Lane, name: str, minutes: float, format: Format, command: str,
        cache: str = "", fail_fast: str = "", coverage: bool = False) -> None:
    """cache names the entries that the job needs beyond those that its command names."""
    kernels = re.findall(r"--(?:kernel |with kernel-)(\S+)", command)
    entries = [f"kernel-{kernel}" for kernel in kernels]
    if lane is GUEST or command.startswith("scripts/vm"):
        entries = [entry for kernel in kernels or ["6.12"] for entry in guest_entries(kernel)]
    if "--ipxe" in command:
        entries.append("ipxe")
    JOBS.append(Job(tier, lane, name, minutes, format, command, (*entries, *cache.split()),
                    fail_fast, coverage))


def tree_tests(tier: Tier, name: str, minutes: float, tests: str, lab: str = "") -> None:
    """pytest in the tree; lab has options for scripts/lab."""
    job(tier, HOST, name, minutes, JUNIT,
        f"scripts/lab {lab} pytest -q --junitxml={{results}}/junit.xml {tests}", fail_fast="-x")


def host_tests(tier: Tier, lane: Lane, name: str, minutes: float, tests: str,
               cache: str = "") -> None:
    """pytest on the host, for tests that call the lab's commands."""
    job(tier, lane, name, minutes, JUNIT,
        f"scripts/host-pytest -q --junitxml={{results}}/junit.xml {tests}", cache, fail_fast="-x")


def guest_tests(tier: Tier, name: str, minutes: float, markers: str, tests: str, vm: str = "",
                coverage: bool = False, leaks: bool = False) -> None:
    """pytest in a guest; vm has options for scripts/vm. leaks needs hermon alone in one guest."""
    timeout = round(60 * max(15, 4 * minutes))
    job(tier, GUEST, name, minutes, JUNIT,
        f"scripts/vm --timeout {timeout} --share {{results}} {vm} -- "
        f"{'tests/coverage/collect ' if coverage else ''}"
        f"{'tests/guest/leak-check ' if leaks else ''}"
        f"pytest -q --durations=10 --junitxml=/share/junit.xml -m '{markers}' {tests}",
        fail_fast="-x", coverage=coverage)


def debug_tests(name: str, minutes: float, markers: str, tests: str, vm: str) -> None:
    guest_tests(FULL, name, minutes, markers, tests, f"{DEBUG_MACHINE} {vm}", coverage=True)


def ethernet(driver: str) -> str:
    return f"{ETHERNET} {MLX4_RULES}" if driver == "mlx4" else ETHERNET


class Combination(NamedTuple):
    tier: Tier
    name: str
    driver: str
    card: str
    kernel: str
    markers: str
    platform: str = ""

    @property
    def checks_leaks(self) -> bool:
        return self.driver == "hermon" and self.kernel == "6.12"


# Each pair of a driver, a card and a kernel meets in some row, and each driver runs the quick
# tests on each card. tests/lab/test_matrix.py checks that.
COMBINATIONS = [
    Combination(QUICK, "hermon", "hermon", "cx3", "6.12", "quick"),
    Combination(FULL, "mlx4-cx3", "mlx4", "cx3", "6.12", "quick"),
    Combination(QUICK, "hermon-6.1-intx", "hermon", "cx3", "6.1", "smoke", "--intx"),
    Combination(QUICK, "hermon-latest-iommu", "hermon", "cx3", "latest", "smoke", "--iommu"),

    Combination(FULL, "hermon-cx1", "hermon", "cx1", "6.1", "quick"),
    Combination(FULL, "mlx4-cx1", "mlx4", "cx1", "6.12", "quick"),
    Combination(FULL, "hermon-latest-intx", "hermon", "cx1", "latest", "smoke", "--intx"),

    Combination(FULL, "hermon-cx2", "hermon", "cx2", "latest", "quick"),
    Combination(FULL, "mlx4-cx2", "mlx4", "cx2", "6.12", "quick"),
    Combination(FULL, "hermon-6.1-iommu", "hermon", "cx2", "6.1", "smoke", "--iommu"),

    Combination(FULL, "hermon-cx3-early", "hermon", "cx3-early", "latest", "quick"),
    Combination(FULL, "mlx4-cx3-early", "mlx4", "cx3-early", "6.12", "quick"),
    Combination(FULL, "mlx4-intx", "mlx4", "cx3-early", "6.1", "smoke", "--intx"),

    # guest/hermon-debug runs the quick tests on this card.
    Combination(FULL, "hermon-cx3pro", "hermon", "cx3pro", "6.1", "smoke"),
    Combination(FULL, "mlx4-cx3pro", "mlx4", "cx3pro", "6.12", "quick"),
    Combination(FULL, "mlx4-iommu", "mlx4", "cx3pro", "latest", "smoke", "--iommu"),
]
COMBINATION_MINUTES = {("hermon", "quick"): 6.8, ("mlx4", "quick"): 3,
                       ("hermon", "smoke"): 1.3, ("mlx4", "smoke"): 1.3}

ETHERNET_COMBINATIONS = [
    Combination(QUICK, "hermon-smoke", "hermon", "cx3", "6.12", "smoke", "--iommu"),
    Combination(FULL, "hermon", "hermon", "cx3pro", "6.12", "quick"),
    Combination(FULL, "mlx4", "mlx4", "cx3pro", "6.12", "quick"),
    Combination(FULL, "hermon-cx1", "hermon", "cx1", "latest", "quick", "--iommu"),
    Combination(FULL, "hermon-cx2", "hermon", "cx2", "6.1", "quick", "--iommu"),
    Combination(FULL, "hermon-cx3-early", "hermon", "cx3-early", "6.1", "smoke", "--intx"),
    Combination(FULL, "hermon-cx3", "hermon", "cx3", "latest", "quick"),
    Combination(FULL, "mlx4-cx1", "mlx4", "cx1", "6.1", "smoke"),
    Combination(FULL, "mlx4-cx2", "mlx4", "cx2", "latest", "smoke", "--iommu"),
    Combination(FULL, "mlx4-cx3-early", "mlx4", "cx3-early", "6.12", "smoke"),
]
ETHERNET_MINUTES = {"quick": 5.5, "smoke": 0.6}

# Beside the guests

job(QUICK, HOST, "lint/shellcheck", 0.2, CHECK, "scripts/lab scripts/lint shellcheck")
job(QUICK, HOST, "lint/flake8", 0.1, CHECK, "scripts/lab scripts/lint flake8")
job(QUICK, HOST, "lint/mypy", 0.3, CHECK, "scripts/lab scripts/lint mypy")
job(QUICK, HOST, "lint/checkpatch", 1.5, CHECK, "scripts/checkpatch", cache="checkpatch")
job(QUICK, HOST, "lint/includes", 0.1, CHECK, "scripts/lab scripts/check-includes")
tree_tests(QUICK, "lint/includes-rejects", 0.1, "tests/lab/test_includes.py")

# Early, so that the later guests find their modules built; but not first, since a build at low
# priority would keep the first guest waiting for the build's lock.
for kernel in "6.1", "latest":
    job(QUICK, HOST, f"build/{kernel}-guest", 1, CHECK,
        f"scripts/vm --build-only --kernel {kernel}")

job(QUICK, HOST, "unit/driver", 0.1, TAP,
    f"scripts/lab {CMOCKA} make -C tests/unit O=/hermon/build/unit check")
job(QUICK, HOST, "unit/pages", 0.5, TAP,
    f"scripts/lab --with kernel-cross {CMOCKA} make -C tests/unit/pages check")
tree_tests(QUICK, "unit/compare", 0.1, "tests/compare")
job(QUICK, HOST, "unit/model", 1, TAP,
    f"scripts/lab {CMOCKA} make -C tests/model O=/hermon/build/model-check check")
job(QUICK, HOST, "unit/fuzz", 3, TAP, "scripts/lab make -C tests/fuzz check")

ORDER = "scripts/lab --with kernel-6.12 --with kernel-cross make -s -C tests/order"
job(QUICK, HOST, "order/driver", 1.5, TAP, f"{ORDER} check")
job(FULL, HOST, "order/more", 7, TAP, f"{ORDER} check RUNS=2000")
job(FULL, HOST, "order/barriers", 10, TAP, f"{ORDER} barriers")

for kernel in STOCK_KERNELS:
    job(QUICK, HOST, f"build/{kernel}", 1, CHECK, f"scripts/module --kernel {kernel} --sparse")
tree_tests(QUICK, "build/rejects", 0.6, "tests/lab/test_builds.py -k 'not cross'",
           " ".join(f"--with kernel-{kernel}" for kernel in STOCK_KERNELS))
job(FULL, HOST, "build/bench", 0.3, CHECK,
    "scripts/lab --with kernel-6.12 make -s -C tests/bench programs")
for arch in "arm64", "ppc64":
    job(FULL, HOST, f"build/{arch}", 1.5, CHECK, f"scripts/cross {arch}", cache="kernel-cross")
tree_tests(FULL, "build/cross-rejects", 0.5, "tests/lab/test_builds.py -k cross",
           "--with kernel-cross")

host_tests(QUICK, HOST, "lab/refusals", 0.2, "tests/lab/test_refusals.py")
host_tests(QUICK, HOST, "lab/cache", 0.1, "tests/lab/test_cache.py")
host_tests(QUICK, HOST, "lab/runner", 0.2, "tests/lab/test_runner.py")
tree_tests(QUICK, "lab/mutation", 0.7, "tests/mutation")
tree_tests(FULL, "lab/matrix", 0.3, "tests/lab/test_matrix.py", "--with kernel-6.12")

tree_tests(QUICK, "owner/hermonctl", 0.5, "tests/owner/hermonctl")
tree_tests(QUICK, "owner/packages", 0.3, "tests/owner/test_packages.py")
job(FULL, HOST, "owner/install", 10, JUNIT, "tests/owner/install -q --junitxml={results}/junit.xml",
    cache="kernel-6.1 kernel-6.12 kernel-latest", fail_fast="-x")

# Guests on Debian's kernels

for row in COMBINATIONS:
    guest_tests(row.tier, f"guest/{row.name}", COMBINATION_MINUTES[row.driver, row.markers],
                row.markers, "tests/guest",
                f"--driver {row.driver} --card {row.card} --kernel {row.kernel} {row.platform}",
                leaks=row.checks_leaks)
# make test has no time for mlx4's reloads, which guest/mlx4-cx3 runs.
guest_tests(QUICK, "guest/mlx4", 2, "quick",
            "tests/guest --ignore=tests/guest/test_cards.py --ignore=tests/guest/test_reload.py",
            "--driver mlx4")

for row in ETHERNET_COMBINATIONS:
    guest_tests(row.tier, f"ethernet/{row.name}", ETHERNET_MINUTES[row.markers], row.markers,
                "tests/guest/ethernet", f"--driver {row.driver} --card {row.card} "
                f"--kernel {row.kernel} {row.platform} {ethernet(row.driver)}",
                leaks=row.checks_leaks)
for driver in "hermon", "mlx4":
    machine = f"--driver {driver} --card cx3pro"
    guest_tests(FULL, f"ethernet/{driver}-slow", 4, "slow",
                f"tests/guest/ethernet --ignore={SELFTESTS}", f"{machine} {ethernet(driver)}")
    guest_tests(FULL, f"ethernet/{driver}-virtio", 1.5, "quick", "tests/guest/foreign",
                f"{machine} {ETHERNET} --virtio-peer 1")
guest_tests(FULL, "ethernet/suites", 15, "slow", f"{SELFTESTS} tests/guest/clients/test_pyverbs.py",
            f"--card cx3pro {ETHERNET} {MLX4_RULES}")
for drivers in "hermon", "mlx4", "hermon,mlx4":
    guest_tests(FULL, f"ethernet/clients-{drivers.replace(',', '-')}", 3, "quick", PAIR,
                f"--nodes 2 --driver {drivers} --card cx3pro --model port1=eth")

guest_tests(FULL, "ethernet/moderation", 1.5, "icount", "tests/guest/ethernet",
            "--icount --model port1=eth --model link-delay=20")

for card, kernel, machine in (("cx3", "6.12", "--iommu"), ("cx2", "6.1", ""),
                              ("cx3pro", "latest", "--iommu")):
    guest_tests(FULL, f"ipoib/{card}", 1.8, "quick or slow", OFFLOAD,
                f"--card {card} --kernel {kernel} --cpus 4 {machine}", leaks=kernel == "6.12")
guest_tests(FULL, "ipoib/mlx4-peer", 1.5, "slow", f"{PAIR}/test_ipoib.py",
            "--nodes 2 --driver hermon,mlx4")

guest_tests(QUICK, "clients/mixed", 1.1, "smoke", PAIR, "--nodes 2 --driver hermon,mlx4")
for driver in "mlx4", "hermon":
    guest_tests(FULL, f"clients/{driver}", 6, "quick or slow", PAIR, f"--nodes 2 --driver {driver}")

for driver in "mlx4", "hermon":
    guest_tests(FULL, f"fabric/{driver}", 4, "quick", FABRIC,
                f"--driver {driver} --switch --adapters 4")
guest_tests(FULL, "fabric/hermon-eight", 1.3, "smoke", FABRIC, "--switch --adapters 8 --card cx2")
guest_tests(FULL, "fabric/clients-mixed", 1.5, "smoke", PAIR,
            "--switch --nodes 2 --driver hermon,mlx4")
host_tests(FULL, GUEST, "fabric/own-program", 0.6, "tests/fabric")

# With --driver none, the tests load mlx4 for the physical functions.
SRIOV_LINKS = {"infiniband": "", "ethernet": f"--card cx3pro {ETHERNET} --model ports=1"}
# Where nobody knows what real firmware does, these are the model's other guesses.
OTHER_GUESSES = ("vf-changes=fatal vf-online=always channel-reports=toggles channel-noise=1 "
                 "flr-offline=0 flr-clears-channel=1 disable-resets=1 guid-delay=500")
SRIOV_FIRMWARE = {"cx3-early": "--card cx3-early",
                  "other-guesses": " ".join(f"--model {one}" for one in OTHER_GUESSES.split())}
guest_tests(QUICK, "sriov/smoke", 1, "smoke", f"{SRIOV}/test_pairings.py", "--iommu --model vfs=8")
for kernel in "6.1", "latest":
    guest_tests(FULL, f"sriov/hermon-{kernel}", 1.5, "quick",
                f"{SRIOV}/test_pairings.py -k 'each_kind or both_drivers'",
                f"--kernel {kernel} --iommu --model vfs=8")
for driver, option in ("hermon", "hermon"), ("mlx4", "none"):
    for link, model in SRIOV_LINKS.items():
        machine = f"--driver {option} --iommu --memory 4G {model}"
        guest_tests(FULL, f"sriov/{driver}-{link}", 7 if model else 10, "quick",
                    f"{SRIOV}/test_pairings.py", f"{machine} --model vfs=8",
                    leaks=driver == "hermon")
        guest_tests(FULL, f"sriov/{driver}-{link}-restarts", 2.3, "quick",
                    f"{SRIOV}/test_restarts.py", f"{machine} --model vfs=8")
        guest_tests(FULL, f"sriov/{driver}-{link}-many", 3, "quick", f"{SRIOV}/test_many.py",
                    f"{machine} --cpus 4 --append ib_core.recv_queue_size=64 "
                    f"--model vfs={63 if model else 126}")
    for firmware, model in SRIOV_FIRMWARE.items():
        guest_tests(FULL, f"sriov/{driver}-{firmware}", 2.5, "quick",
                    f"{SRIOV}/test_pairings.py {SRIOV}/test_restarts.py "
                    "-k 'each_kind or test_multicast or rping or alone'",
                    f"--driver {option} --iommu --model vfs=8 {model}")
for link, model in SRIOV_LINKS.items():
    guest_tests(FULL, f"sriov/operator-{link}", 4 if model else 6.5, "quick",
                f"{SRIOV}/test_count.py {SRIOV}/test_vf_{link}.py",
                f"--iommu --model vfs=8 {model}")
guest_tests(FULL, "sriov/switched-off", 0.5, "quick", f"{SRIOV}/test_switched_off.py",
            "--model vfs=8 --model sriov=0")
guest_tests(FULL, "sriov/hermonctl", 4, "quick", "tests/guest/sriov_operator",
            "--iommu --model vfs=8 --model port2=vpi")
ISOLATION = "tests/guest/isolation"
FUNCTIONS = "--card cx3pro --model vfs=4 --model port2=eth"
guest_tests(FULL, "sriov/isolation", 4.3, "", ISOLATION, f"--iommu {FUNCTIONS}")

for server in "mlx4", "hermon":
    for link, model in ("ipoib", ""), ("ethernet", "--model port1=eth"):
        guest_tests(FULL, f"ipxe/{server}-{link}", 1, "", "tests/ipxe",
                    f"--nodes 2 --no-sm --driver {server},hermon {model} "
                    "--ipxe tests/ipxe/netboot.ipxe")

job(QUICK, GUEST, "compare/cx3", 0.6, TAP, "tests/compare/run")
for card in "cx1", "cx2", "cx3-early", "cx3pro":
    job(FULL, GUEST, f"compare/{card}", 0.6, TAP, f"tests/compare/run {card}")
for card in "cx2", "cx3pro":
    job(FULL, GUEST, f"compare/{card}-ethernet", 1, TAP, f"tests/compare/run {card} ethernet")

host_tests(QUICK, GUEST, "lab/recordings", 0.2, "tests/lab/test_recordings.py")
host_tests(QUICK, GUEST, "lab/verdicts", 0.6, "tests/lab/test_verdicts.py")
guest_tests(FULL, "lab/device", 0.7, "quick", "tests/guest/driverless/test_device.py",
            "--driver none --iommu --parallel")
host_tests(FULL, GUEST, "lab/platform", 2.5, "tests/lab/test_platform.py")
job(FULL, GUEST, "lab/demo", 0.4, CHECK, "make demo")
host_tests(FULL, GUEST, "lab/card-from", 0.7, "tests/lab/test_card_from.py")
guest_tests(FULL, "model/under-mlx4", 2.2, "quick",
            "tests/guest/driverless/test_model_under_mlx4.py", "--driver none")

for driver, minutes in ("hermon", 11), ("mlx4", 7):
    guest_tests(FULL, f"guest/{driver}-slow", minutes, "slow",
                f"tests/guest --ignore-glob=*/faults --ignore-glob=*/stress --ignore={TOOLS} "
                f"--ignore={OFFLOAD}",
                f"--driver {driver} --memory 4G")
    guest_tests(FULL, f"guest/{driver}-tools", 2.8, "slow", TOOLS, f"--driver {driver}")
guest_tests(FULL, "guest/hermon-tools-cx3pro", 0.3, "slow", f"{TOOLS}::test_tools_during_traffic",
            "--card cx3pro")
guest_tests(FULL, "guest/hermon-tools-cx2", 0.6, "slow", TOOLS, "--card cx2")
for kernel in "6.1", "latest":
    guest_tests(FULL, f"guest/hermon-{kernel}-reloads", 0.8, "slow", "tests/guest/test_reload.py",
                f"--kernel {kernel}")
guest_tests(FULL, "guest/hermon-hotplug", 1.6, "slow",
            f"{FAULTS}/test_fatal.py::test_surprise_removal "
            f"{FAULTS}/test_fatal.py::test_reset_fails", "--iommu")
# debug/faults/fatal runs this with only one InfiniBand port.
guest_tests(FULL, "guest/hermon-addresses", 1, "slow",
            f"{FAULTS}/test_recovery.py::test_ipoib_addresses_last")
# The debug kernel runs these too, but its slowness could hide a missing wait.
guest_tests(FULL, "guest/hermon-firmware", 2, "slow", f"{FAULTS}/test_firmware.py", "--iommu")
guest_tests(FULL, "guest/mlx4-firmware", 1.5, "slow",
            f"{FAULTS}/test_firmware.py {FAULTS}/test_settings.py", "--driver mlx4")
guest_tests(FULL, "guest/hermon-shares", 1.5, "slow",
            f"{STRESS}/test_shares.py {STRESS}/test_floods.py {STRESS}/test_charges.py")
# 2^24 entries and a full table of CQs would take hours on the debug kernel.
guest_tests(FULL, "guest/hermon-scale", 4, "slow", f"{STRESS}/test_scale.py", "--iommu --memory 4G")

job(FULL, GUEST, "owner/package", 8, JUNIT, "tests/owner/package {results}",
    cache="kernel-6.1 kernel-latest")
job(FULL, GUEST, "owner/services", 11, JUNIT, "tests/power/services/run {results}", fail_fast="-x")

# Guests on arm64

ARM = f"--kernel {ARM_KERNEL}"
guest_tests(FULL, "arm64/hermon", 8.5, "quick", "tests/guest", f"{ARM} --iommu", leaks=True)
guest_tests(FULL, "arm64/mlx4", 1.5, "smoke", "tests/guest", f"{ARM} --driver mlx4")
guest_tests(FULL, "arm64/ipoib", 0.8, "quick", f"{PAIR}/test_ipoib.py",
            f"{ARM} --nodes 2 --driver hermon,mlx4")
guest_tests(FULL, "arm64/ipoib-offload", 2, "quick or slow",
            f"{OFFLOAD} -k 'traffic or segmentation or mtu_and'",
            f"{ARM} --append swiotlb=262144,force")
# A process's memory cannot bounce, which rules out RoCE's programs. With memory only below
# 4 GiB, arm64 would keep just 2 MiB for bouncing; two cards' jumbo rings need over 128.
guest_tests(FULL, "arm64/ethernet-swiotlb", 1.8, "quick",
            " ".join(f"tests/guest/ethernet/test_{name}.py" for name in ("traffic", "xdp")),
            f"{ARM} --card cx3pro {ETHERNET} --append swiotlb=262144,force")

# Guests on the debug kernel

# For .ci/run. In make test-full, the jobs below include these tests.
guest_tests(NAMED, "debug/sample", 7.5, "sample", "tests/guest", f"{DEBUG_MACHINE} --parallel")
host_tests(FULL, GUEST, "debug/power", 6, "tests/power", cache="kernel-debug")
# Behind an IOMMU nothing would bounce.
guest_tests(FULL, "debug/swiotlb", 2, "slow", f"{FAULTS}/test_disturbances.py::test_bounce_buffers",
            f"{DEBUG_KERNEL} --append swiotlb=force --model port2=eth")
debug_tests("guest/hermon-debug", 19, "quick", "tests/guest", "--parallel --card cx3pro")
debug_tests("debug/ethernet", 21, "quick", "tests/guest", f"--parallel --card cx3pro {ETHERNET}")
debug_tests("debug/ipoib", 8.5, "quick or slow", OFFLOAD, "--parallel")
debug_tests("debug/races", 8, "slow", f"{STRESS}/test_races.py {STRESS}/test_untrusted.py",
            "--parallel")
debug_tests("debug/untrusted-ethernet", 7, "slow", f"{STRESS}/test_untrusted.py",
            f"--parallel --card cx3pro {ETHERNET}")
debug_tests("debug/reloads", 5, "slow", f"{STRESS}/test_reload_races.py", "--parallel")
# That kernel makes room for the functions' BARs only when it is told to.
debug_tests("debug/isolation", 8, "", ISOLATION, f"--parallel --append pci=realloc {FUNCTIONS}")
FATAL = [f"{FAULTS}/test_{name}.py" for name in ("fatal", "recovery", "disturbances")]
FIRMWARE = [f"{FAULTS}/test_{name}.py" for name in ("firmware", "firmware_eqs", "fallbacks")]
SWEEPS = [f"{FAULTS}/test_{name}.py" for name in ("sweeps", "ethernet_sweeps")]
debug_tests("debug/faults/fatal", 21, "slow", " ".join(FATAL), "--parallel --model port2=eth")
debug_tests("debug/faults/firmware", 13, "slow", " ".join(FIRMWARE), "--parallel")
debug_tests("debug/faults/others", 13, "slow",
            " --ignore=".join([FAULTS, *FATAL, *FIRMWARE, *SWEEPS]), "--parallel")
# --icount skips the waits for resets and for idle pages to go.
for part, minutes, words in (("probe-commands", 15, "test_probe_commands"),
                             ("probe-allocations", 10, "test_probe_allocations"),
                             ("verbs", 11, "not test_probe")):
    debug_tests(f"debug/sweeps/{part}", minutes, "slow", f"{FAULTS}/test_sweeps.py -k '{words}'",
                "--icount")
debug_tests("debug/sweeps/ethernet", 10, "slow", f"{FAULTS}/test_ethernet_sweeps.py", "--icount")
job(FULL, GUEST, "debug/coverage", 0.5, CHECK, "tests/coverage/report", cache="kernel-debug")

# By hand. It goes on where it stopped, and fails until it has judged every mutant.
job(NAMED, GUEST, "mutation/run", 30, CHECK, "tests/mutation/run --minutes 28")
