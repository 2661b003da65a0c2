# Spawned steps. Placing their ranks needs nothing of Slurm's.
net_sources += %D%/placement.c %D%/placement.h
mpi_wireup_la_SOURCES += \
	%D%/child.c %D%/child.h \
	%D%/children.c %D%/children.h \
	%D%/family.c %D%/family.h \
	%D%/idle_cpus.c %D%/idle_cpus.h \
	%D%/lifeline.h \
	%D%/parent.c %D%/parent.h \
	src/plugins/mpi/wireup/glue/launch.c src/plugins/mpi/wireup/glue/launch.h \
	src/plugins/mpi/wireup/glue/newborn.c src/plugins/mpi/wireup/glue/newborn.h \
	src/plugins/mpi/wireup/glue/survey.c src/plugins/mpi/wireup/glue/survey.h
