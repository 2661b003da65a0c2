%C%_core_SOURCES += %D%/sample_steps.c %D%/sample_steps.h \
	%D%/crier.c %D%/siblings.c %D%/steps.c
