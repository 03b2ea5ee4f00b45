check_scripts += tests/tools/info.sh
