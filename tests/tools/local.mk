check_scripts += tests/tools/info.sh
check_scripts += tests/tools/demo.sh
