check_scripts += tests/examples/compared.sh
check_scripts += tests/examples/mpi.sh
check_scripts += tests/examples/original.sh
check_scripts += tests/examples/ports.sh
check_scripts += tests/examples/test_tutorial.py
EXTRA_DIST += tests/examples/common.sh
