check_scripts += tests/package/exports.sh
check_scripts += tests/package/headers.sh
check_scripts += tests/package/install.sh
check_scripts += tests/package/labels.sh
check_scripts += tests/package/manual.sh
check_scripts += tests/package/options.sh
check_scripts += tests/package/prefix.sh
EXTRA_DIST += tests/package/outside
