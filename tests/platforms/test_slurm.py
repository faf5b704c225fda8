"""The recipe of docs/record.md on a real Slurm: one node, in a network that has only loopback."""

import os
import re
from pathlib import Path

from roots import need_root
from support import BUILD, FIXTURES, ROOT, codes, hotloop, line_of, need, report, run

SETTINGS = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
NodeName=localhost CPUs=4
PartitionName=all Nodes=localhost Default=YES State=UP
"""

# The daemons end with the PID namespace. Name lookup wants an address besides 127.0.0.1.
CLUSTER = """
ip link set lo up && ip address add 127.0.0.2/8 dev lo && hostname localhost
slurmctld && slurmd
timeout 120 sbatch --wait --output=job.log job.sh
"""


def test_each_job_step_is_one_run(tmp_path, monkeypatch):
    need("slurmctld", "slurmd", "sbatch", "ip", "mpicc.openmpi")
    need_root()
    monkeypatch.chdir(tmp_path)
    Path("slurm.conf").write_text(SETTINGS.format(tmp_path))
    recipe = re.search(
        r"```sh\n(#!/bin/sh\n#SBATCH.*?)```", (ROOT / "docs/record.md").read_text(), re.S
    )[1]
    # A step of a program without MPI, whose ranks only Slurm's own variables tell.
    Path("job.sh").write_text(recipe + "srun hotloop record -o plain -- true\n" * 2)
    source = FIXTURES / "record/ranks.c"
    hotloop("cc", "mpicc.openmpi", "-O3", source, "-o", "app")

    env = {"SLURM_CONF": f"{tmp_path}/slurm.conf", "PATH": f"{BUILD}:{os.environ['PATH']}"}
    apart = "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"
    done = run("unshare", *apart, "sh", "-ec", CLUSTER, env=env, status=None)
    assert done.returncode == 0, (done.stderr, [log.read_text() for log in Path().glob("*.log")])

    assert "6" in Path("job.log").read_text().splitlines()
    for folder in "hotloop.data/run-1", "plain/run-1", "plain/run-2":
        assert len(list(Path(folder).glob("rank-*.data"))) == 4
    document = report("--source-root", FIXTURES)
    assert document["loops"][0]["line"] == line_of(source, "i < 10000000")
    assert not codes(document) & {"missing-rank", "truncated-input"}
