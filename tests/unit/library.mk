FALLIBLE_CALLS := malloc calloc reallocarray aligned_alloc strdup posix_memalign pthread_create

%/test_lib_allocation: private override LDFLAGS += $(FALLIBLE_CALLS:%=-Wl,--wrap=%)
