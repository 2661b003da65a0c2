# Programs that the cluster tests run: add each to check_PROGRAMS. One that
# links a library of ours needs -no-install, or libtool makes it a script.
include testsuite/cluster/programs/fabric.mk
