# Hooks for container runtimes.
enroothookdir = $(pkgdatadir)/enroot
dist_enroothook_SCRIPTS = %D%/enroot/51-slurm-wireup.sh
