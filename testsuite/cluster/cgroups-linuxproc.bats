# Without proctrack/cgroup, Slurm tries to remove the job's cgroups while the
# server is still in them. Without ConstrainCores, no cpuset holds it to the job's CPUs.
# sandbox: --nodes 2 --cpus 2
# sandbox: --conf ProctrackType=proctrack/linuxproc
# sandbox: --conf TaskPlugin=task/affinity,task/cgroup --conf SelectTypeParameters=CR_Core_Memory
# sandbox: --cgroup-conf ConstrainRAMSpace=yes

load cgroups

@test "a server that outlives its tasks stays in the job's cgroups, and leaves none" { check_lingering_server; }
@test "nor does it after scancel" { check_cancelled_job; }
@test "nor do steps that overlap" { check_overlapping_steps; }
@test "the server has all the job's CPUs, and not one rank's" { check_cpus 2; }
@test "it has no other CPU" { check_cpus 1; }
