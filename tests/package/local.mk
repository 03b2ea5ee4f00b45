check_scripts += tests/package/headers.sh
check_scripts += tests/package/install.sh
EXTRA_DIST += tests/package/outside
check_scripts += tests/package/exports.sh
EXTRA_DIST += tests/package/manual.sh
