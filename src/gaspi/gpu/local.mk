src_gaspi_libGPI2_la_SOURCES += \
	src/gaspi/gpu/calls.c \
	src/gaspi/gpu/direct.c src/gaspi/gpu/direct.h \
	src/gaspi/gpu/driver.c src/gaspi/gpu/driver.h \
	src/gaspi/gpu/gpu.c src/gaspi/gpu/gpu.h \
	src/gaspi/gpu/ipc.c src/gaspi/gpu/ipc.h \
	src/gaspi/gpu/memory.c src/gaspi/gpu/memory.h \
	src/gaspi/gpu/paths.c src/gaspi/gpu/paths.h \
	src/gaspi/gpu/pipeline.c src/gaspi/gpu/pipeline.h \
	src/gaspi/gpu/stages.c src/gaspi/gpu/stages.h
src_gaspi_libGPI2_la_LIBADD += -ldl
