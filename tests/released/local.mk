check_scripts += tests/released/commands.sh
check_scripts += tests/released/exporter.sh
check_scripts += tests/released/programs.sh
check_scripts += tests/released/programs-1.1.sh
EXTRA_DIST += tests/released/1.0.0
EXTRA_DIST += tests/released/1.1.0
EXTRA_DIST += tests/released/README.md
