# The hub's side of what the steps of a job share. These do no I/O.
office_sources = \
	%D%/connections.c %D%/connections.h \
	%D%/directory.c %D%/directory.h \
	%D%/gatherings.c %D%/gatherings.h \
	%D%/office.c %D%/office.h \
	%D%/registry.c %D%/registry.h

net_sources += $(office_sources) \
	%D%/hub_services.c %D%/hub_state.h \
	%D%/siblings.c %D%/siblings.h \
	%D%/survey.c %D%/survey.h
office_sources += \
	%D%/crier.c %D%/crier.h \
	%D%/tally.c %D%/tally.h
net_sources += %D%/logbook.c %D%/logbook.h
