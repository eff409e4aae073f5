#!/bin/bash
# autofdo: each kind of compiler call gets what suits it, in any folder
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/recipe.sh
. "$SRC/tests/shell/lib/recipe.sh"

need_long
need gcc clang-19

# A function of the same name as the hot one, with other blocks, comes first in the link.
static_functions_move() {
	enter statics/first recipe/{main,hot}.c
	echo 'static __attribute__((noinline, used)) int step(int x) { return x + 1; }' >cold.c
	echo 'clang-19 -O2 -c "$PWD"/*.c && clang-19 -o app cold.o hot.o main.o' >build
	keep app '' 'sh build'
	has autofdo/manifest '^variant probes$'
	cp -r . ../second
	cd ../second
	rm app ./*.o
	run 0 perf-autofdo build -- sh build
	is_hot hot.o step
	same "$(code app)" "$(code ../first/app)"
	has app "$PWD/hot.c"
}

unique_names_do_not_move() {
	enter unique/first recipe/{main,hot}.c
	echo 'clang-19 -O2 -funique-internal-linkage-names -o app "$PWD"/*.c' >build
	keep app '' 'sh build'
	run 0 perf-autofdo build -- sh build
	has err '1 of 1 compiler call'
	cp -r . ../second
	cd ../second
	run 0 perf-autofdo build -- sh build
	lacks err '1 of 1 compiler calls? got'
	has err warning:
}

unity_build_moves() {
	need cmake make
	enter unity/first recipe/{main,hot}.c
	printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(app C)' 'set(CMAKE_UNITY_BUILD ON)' \
		'add_executable(app main.c hot.c)' >CMakeLists.txt
	cmake -B build -DCMAKE_BUILD_TYPE=Release >/dev/null
	keep build/app '' 'cmake --build build'
	enter 'unity/another one' recipe/{main,hot}.c
	cp -r ../first/{CMakeLists.txt,autofdo} .
	cmake -B other -DCMAKE_BUILD_TYPE=Release >/dev/null
	run 0 perf-autofdo build -- cmake --build other
	lacks err warning:
	is_hot other/CMakeFiles/app.dir/Unity/*.o ''
}

dashes_and_other_targets() {
	enter dashes recipe/{main,hot}.c
	echo 'int filter(int *packet) { return *packet > 2; }' >filter.c
	clang-19 -target bpf -O2 -c -o plain.bpf filter.c
	echo '-O2 -Werror -o app -- main.c' >arguments
	keep app '' 'clang-19 -target bpf -O2 -c filter.c && clang-19 @arguments hot.c' --variant propeller
	has <(nm app) 'step\.cold'
	cmp filter.o plain.bpf
}

module_in_two_steps() {
	need clang++-19
	enter module
	{
		echo 'export module hot;'
		sed '/^unsigned long entry.*;$/d; s/^unsigned long entry/export [[gnu::noinline]] &/' "$PROGRAMS/recipe/hot.c"
	} >hot.cppm
	sed 's/^unsigned long entry.*/import hot;/' "$PROGRAMS/recipe/main.c" >main.cc
	cat >build <<-'EOF'
		set -e
		clang++-19 -std=c++20 -O2 -Werror --precompile hot.cppm -o hot.pcm
		clang++-19 -std=c++20 -O2 -Werror -c hot.pcm -o hot.o
		clang++-19 -std=c++20 -O2 -Werror -fmodule-file=hot=hot.pcm main.cc hot.o -o app
	EOF
	keep app '' 'sh build'
	is_hot hot.o step
	lacks autofdo/manifest '^include hot\.pcm'
}

preprocessed_fortran() {
	need gfortran
	enter fortran
	cat >steps.F90 <<-'EOF'
		module steps
		contains
		  integer function step(state, turn)
		    integer :: state, turn
		    step = mod(state * FACTOR + turn, 1000003) + 2
		  end function
		end module
	EOF
	cat >app.f90 <<-'EOF'
		program app
		  use steps
		  integer :: turn, state = 2
		  do turn = 1, 60000000
		    state = step(state, turn)
		  end do
		  print *, state
		end program
	EOF
	cat >build <<-'EOF'
		set -e
		gfortran -DFACTOR=3 -E steps.F90 -o steps-pp.f90
		gfortran -O2 -Wall -Werror -fpreprocessed -c steps-pp.f90
		gfortran -O2 -Wall -Werror -cpp app.f90 steps-pp.o -o app
	EOF
	keep app '' 'sh build'
	is_hot steps-pp.o step
}

only_new_warnings_are_spared() {
	enter warnings recipe/{main,hot}.c
	keep app '' 'gcc -O2 -o app main.c hot.c'
	cat >>hot.c <<-'EOF'
		int large(void) { volatile char buffer[4096]; return buffer[0] = 1; }
	EOF
	run 0 perf-autofdo build -- gcc -O2 -Werror -Wframe-larger-than=1024 -c hot.c
	has err 'warning: the frame size'
	echo 'static int unused;' >>hot.c
	run 1 perf-autofdo build -- gcc -O2 -Wall -Werror -c hot.c
	has err 'error: .unused. defined but not used'
}

# c_code_in_cargo COMPILER
c_code_in_cargo() {
	need cargo ar
	enter "cargo-$1" recipe/hot.c
	mkdir src
	printf '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
	cat >build.rs <<-EOF
		fn main() {
		    let script = "$1 -O2 -fPIC -c hot.c -o \$OUT_DIR/hot.o && ar crs \$OUT_DIR/libhot.a \$OUT_DIR/hot.o";
		    assert!(std::process::Command::new("sh").args(["-c", script]).status().unwrap().success());
		    println!("cargo:rerun-if-changed=hot.c\ncargo:rustc-link-lib=static=hot");
		    println!("cargo:rustc-link-search={}", std::env::var("OUT_DIR").unwrap());
		}
	EOF
	cat >src/main.rs <<-'EOF'
		use std::hint::black_box;
		extern "C" { fn entry(turns: u64) -> u64; }
		fn main() {
		    for turn in 0..2_000_000 {
		        black_box((0..black_box(100u64)).fold(unsafe { entry(8 + turn % 3) }, |a, b| black_box(a * 31 + b)));
		    }
		}
	EOF
	keep target/release/app '' 'cargo build --offline --release'
	has autofdo/manifest '^profile app.prof rustc '
	is_hot target/release/build/app-*/out/hot.o step
}

test_case "Clang's static functions keep their profile in another folder" static_functions_move
test_case 'with unique names they do not, and the call does not count' unique_names_do_not_move
test_case 'a unity build keeps it in another checkout and build folder' unity_build_moves
test_case 'files after --, and a BPF object in the same build' dashes_and_other_targets
test_case 'a C++20 module that is built in two steps' module_in_two_steps
test_case 'preprocessed Fortran with a module, under -Werror' preprocessed_fortran
test_case "-Werror spares the warnings that inlining can cause, and no others" only_new_warnings_are_spared
test_case "GCC's code in a Rust program" c_code_in_cargo gcc
test_case "Clang's code in a Rust program" c_code_in_cargo clang-19
