pkgconfigdir = $(libdir)/pkgconfig
cmakedir = $(libdir)/cmake/ferry
apimandir = $(mandir)/man3

EXTRA_DIST += packaging/ferry.pc.in
EXTRA_DIST += packaging/ferry-config.cmake.in
EXTRA_DIST += packaging/ferry-config-version.cmake.in
EXTRA_DIST += packaging/man.awk

# The manual pages of the API, from its headers.
all-local: man3/ferry.3
man3/ferry.3: packaging/man.awk $(include_HEADERS) $(pkginclude_HEADERS)
	$(AM_V_GEN)rm -rf man3 && $(MKDIR_P) man3 && \
	$(AWK) -v folder=man3 -v version=$(PACKAGE_VERSION) -f $(srcdir)/packaging/man.awk \
	    $(srcdir)/include/ferry.h $(srcdir)/include/ferry/*.h

clean-local:
	rm -rf man3 run

# The templates are filled in while installing, when the folders are finally known.
relative_path = realpath --canonicalize-missing --no-symlinks --relative-to
fill_in = sed -e 's|@prefix[@]|$(prefix)|' -e 's|@version[@]|$(PACKAGE_VERSION)|' \
	-e 's|@libs[@]|$(LIBS)|' \
	-e "s|@prefix_to_libdir[@]|$$($(relative_path) '$(prefix)/' '$(libdir)')|" \
	-e "s|@prefix_to_includedir[@]|$$($(relative_path) '$(prefix)/' '$(includedir)')|" \
	-e "s|@libdir_to_includedir[@]|$$($(relative_path) '$(libdir)' '$(includedir)')|"
installed_templates = '$(DESTDIR)$(pkgconfigdir)/ferry.pc' \
	'$(DESTDIR)$(cmakedir)/ferry-config.cmake' '$(DESTDIR)$(cmakedir)/ferry-config-version.cmake'

install-data-local: man3/ferry.3
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)' '$(DESTDIR)$(cmakedir)' '$(DESTDIR)$(apimandir)'
	for file in $(installed_templates); do \
	    $(fill_in) "$(srcdir)/packaging/$${file##*/}.in" >"$$file" && chmod 644 "$$file" || exit; \
	done
	$(INSTALL_DATA) man3/*.3 '$(DESTDIR)$(apimandir)'

uninstall-local: man3/ferry.3
	rm -f $(installed_templates)
	for page in man3/*.3; do rm -f '$(DESTDIR)$(apimandir)'/"$${page##*/}"; done

# Without this, the loader does not find a new library in /usr/local/lib.
install-exec-hook:
	if test -z '$(DESTDIR)' && test "$$(id -u)" -eq 0; then PATH=$$PATH:/sbin ldconfig || :; fi
