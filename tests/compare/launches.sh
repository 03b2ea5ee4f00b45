#!/bin/sh
# What counts as a difference between two launches, and what does not. Both programs are port.c.
. "$FERRY_SOURCE_DIR/tests/compare/common.sh"

# differs ORIGINAL_WORDS PORT_WORDS, and then as for `reported`
differs() {
    exits 1 "$ferry" compare "$port $1" "$port $2"
    shift 2
    reported "$@"
}

agrees "$port" "$port"
planted "$port"
differs '' no-first-upload 2 subtract 'b[0], before the launch' 1.0 'never written'
differs '' short-column 1 scale column.shape '(8,)' '(7,)'
differs '' wrong-field 3 move 'bodies[5].position[1], before the launch' 0.0 1.0
differs '' wrong-member 3 move 'step[1]' 2 3
differs '' wrong-phase 5 stamp phase '(1.0+2.0j)' '(1.0+1.5j)'
differs '' no-move 3 move 'the kernel' move subtract
differs '' no-stamp 5 stamp 'the kernel' stamp 'none: the program has ended'
differs no-stamp '' 5 stamp 'the kernel' 'none: the program has ended' stamp

# Strides, padding, graphs, and the way that work is scheduled.
agrees "$port" "FERRY_CHECK=1 $port dense-column other-padding graph"

# The kernels of ufuncs and reducers.
agrees "$port" "$port ufuncs"

# What the original never wrote. No one byte's value passes for that.
agrees "$port" "$port filled"
differs filled '' 5 stamp 'image[0, 1], before the launch' 205 'never written'
differs filled 'filled last-pixel' 5 stamp 'image[3, 7], before the launch' 205 9

# An input that the kernel overwrites does not count, and is not blamed for another's difference.
agrees "$port garbage-output" "$port garbage-output other-garbage"
printed '^note: out\[0\] differed before launch 2, of subtract'
differs garbage-output 'garbage-output other-garbage swapped' \
    2 subtract 'a[0], before the launch' 0.1 1.0

# Tolerances.
agrees "$port" "$port rounded-factor"
exits 1 "$ferry" compare --rtol 0 "$port" "$port rounded-factor"
differs '' float-factor 1 scale factor 0.1 0.10000000149011612
printed '^    apart by: 1.49e-09$'
agrees --rtol 1e-6 --atol 1e-7 "$port" "$port float-factor"
agrees --rtol 0 --atol 1e-7 "$port" "$port float-factor"
exits 1 "$ferry" compare --atol 1e-9 "$port" "$port float-factor"
agrees "$port nan" "$port nan"
exits 1 "$ferry" compare --atol 1e300 "$port nan" "$port"
reported 1 scale 'column[7], before the launch' nan 22.0

# An export that is out of date gives other results from the same inputs.
sed 's/sub\.f64/add.f64/' original.ferry >stale.ferry
exits 1 "$ferry" compare "$port" "$port_with stale.ferry"
reported 2 subtract 'out[0], after the launch' -0.9 1.1
printed '^The inputs agreed'

# The last of 64 MiB, though the comparison may not write a byte to any file.
(
    ulimit -f 0
    "$ferry" compare "$port wide filled" "$port wide filled last-pixel" 2>&1
) | cat >output
reported 5 stamp 'image[3, 16777215], before the launch' 205 9
