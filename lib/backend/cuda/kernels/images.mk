# Embeds CUDA C++ in the library. DIR/NAME.cu becomes DIR/NAME.image.c, which defines the fat binary
# `const unsigned char fy_NAME_image[]`. To add an image, list that file in cuda_images, and name
# its headers as prerequisites of DIR/NAME.fatbin.
cuda_images =

# The GPUs that get machine code; others compile the PTX. `make CUDA_ARCHITECTURES='89 120'` is
# remembered until the next clean or configure, so that `make install` does not undo it.
CUDA_ARCHITECTURES = $(shell cat cuda-architectures 2>/dev/null || echo @CUDA_ARCHITECTURES@)

.PHONY: compare-cuda-architectures

if HAVE_CUDA
nodist_lib_libinternal_la_SOURCES += $(cuda_images)
CLEANFILES += $(cuda_images) $(cuda_images:.image.c=.fatbin) cuda-architectures

cuda-architectures: compare-cuda-architectures
	@wanted='$(strip $(CUDA_ARCHITECTURES))' && \
	{ test -f $@ && test "`cat $@`" = "$$wanted" || echo "$$wanted" >$@; }

# From Ampere on the source is compiled once, as compute_80, and only assembled for each GPU. An
# image that uses nothing of Ampere's sets this to 75, which saves that compilation.
ampere_source = 80

# Nothing is compressed, so loading unpacks nothing and the interpreter can read the PTX.
%.fatbin: %.cu cuda-architectures
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	targets='-gencode arch=compute_75,code=compute_75' && \
	for sm in `cat cuda-architectures`; do \
		case $$sm in [5-7]? | *[a-z]) source=$$sm ;; *) source=$(ampere_source) ;; esac; \
		targets="$$targets -gencode arch=compute_$$source,code=sm_$$sm"; \
	done && \
	$(NVCC) -std=c++17 -fatbin --no-compress --threads 0 $$targets -I$(srcdir)/lib $(NVCCFLAGS) \
		-o $@ $<

# Compilers read megabytes far sooner as a string than as a list of numbers.
%.image.c: %.fatbin
	$(AM_V_GEN){ echo '_Alignas(16) const unsigned char fy_$(*F)_image[] =' && \
		od -An -v -tx1 $< | sed 's/ /\\x/g; s/.*/"&"/' && \
		echo ';'; } >$@.new && mv $@.new $@
endif
