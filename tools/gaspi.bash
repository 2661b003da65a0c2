# "./dev bench gaspi".
# shellcheck disable=SC2154 # ./dev sets the folders

install_libfabric2() {
	conda_install "$cache/libfabric2" libfabric=2.6
}

bench_gaspi() {
	local run=$top/testsuite/bench/gaspi/run
	[[ ${1-} != --help ]] || exec "$run" --help
	set_up build bench
	install_libfabric2
	build_product
	make_quietly testsuite/bench/gaspi/bare
	as_root "$run" "$@" </dev/null # each job has its own limit
}
